// A reference is a global that the host binds and any device function may read. An object is a value. So the
// global stays on the host, as a class of support/bindless_textures.h, and each device function that reads it
// gets a parameter of the same name, which hides it:
//
//   texture<float, 2> image;                    static bindless::texture<float, 2> image;
//   __device__ float at(int x) {                __device__ float at(decltype(image)::object image, int x) {
//     return tex2D(image, x, 0); }                return tex2D(image, x, 0); }
//   __global__ void k(float* p) {               __global__ void k(decltype(image)::object image, float* p) {
//     *p = at(1); }                               *p = at(image, 1); }
//   k<<<1, 1>>>(p);                             k<<<1, 1>>>(image, p);
//
// Fetches, binds and modes stay as they are written, and each launch takes the binding of its moment.
//
// Declarations and calls that must keep the same parameters form a group. The need for a texture spreads from
// the groups that read it to their callers. If it reaches a group that cannot take an argument, such as a
// functor or a function whose address is taken, that texture is kept in constant memory instead, and only its
// reads change.
#include "rules/porting/texture_port.h"

#include <llvm/ADT/IntEqClasses.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "report/rule_ids.h"
#include "rules/porting/name_repairs.h"
#include "rules/porting/texture_streams.h"

namespace kernfit::rules {
namespace {

using llvm::StringRef;
using report::Edit;
using Body = TextureFacts::Body;
using Site = TextureFacts::Site;
using Texture = TextureFacts::Texture;
using Units = std::vector<const Published<TextureFacts>*>;
constexpr size_t kNone = SourceText::kNone;

constexpr StringRef kHeader = "bindless_textures.h";
constexpr StringRef kModes[] = {"normalized",          "filterMode",
                                "addressMode",         "sRGB",
                                "maxAnisotropy",       "mipmapFilterMode",
                                "mipmapLevelBias",     "minMipmapLevelClamp",
                                "maxMipmapLevelClamp", "disableTrilinearOptimization"};

StringRef simple_name(StringRef qualified) { return qualified.substr(qualified.rfind(':') + 1); }

bool is_reference_type(const SourceText& source, size_t token) {
  const size_t close = source.closing(token + 1);
  return (source[token] == "texture" || source[token] == "surface") && source[token + 1] == "<" &&
         close != kNone && source[token - 1] != "." && source[token - 1] != "->" &&
         source[token - 2] != "bindless" && source[token - 1] != "if" &&
         (source.is_word(close + 1) || llvm::is_contained({"&", "*", ",", ")", ";", "#"}, source[close + 1]));
}

bool is_commented_out(const SourceText& source, size_t token) {
  for (size_t branch = source.tokens()[token].branch; branch != kNone;
       branch = source.branches()[branch].parent)
    if (const auto& condition = source.directives()[source.branches()[branch].directive];
        condition.operand == "0" && condition.tokens.end - condition.tokens.begin == 3)
      return true;
  return false;
}

// The function whose argument the token is, as the first or the second.
StringRef taker_of(const SourceText& source, size_t token) {
  size_t open = token - 1;
  while (open < token && source[open] != "(" && source[open] != ";")
    open = std::min(source.opening(open), open) - 1;
  if (source[open] != "(") return "";
  if (source[open - 1] == ">")
    while (open > 0 && source[open] != "<") --open;
  return source[open - 1];
}

// Whether the statements after `end` set another mode of the texture, or bind it, before anything could
// launch.
bool is_published_later(const SourceText& source, size_t end, StringRef texture) {
  for (size_t i = end + 1; i < source.tokens().size(); ++i) {
    const StringRef word = source[i];
    const StringRef rest = source.text({i, source.statement_end(i)});
    if (word.starts_with("cudaBind") && rest.contains(texture)) return true;
    if (source[i - 1] == ";" && word == texture && llvm::is_contained(kModes, source[i + 2])) return true;
    const bool is_harmless_call =
        word.starts_with("cuda") || word == "sizeof" || source[i + 2].starts_with("cuda");
    if (llvm::is_contained({"{", "}", "#", "return", "break", "continue", "goto"}, word) ||
        (source.is_word(i) && source.call_bracket(i) != kNone && !is_harmless_call))
      break;
  }
  return false;
}

// The repair of the units that share references.
class Port {
 public:
  Port(ProjectText& project, const Units& units) : project_(project) {
    for (const auto& [unit, facts] : llvm::make_pointee_range(units)) {
      for (const Site& site : facts.sites)
        all_.sites.emplace_back(site).visible.offset = all_.textures.size();
      for (const Body& body : facts.bodies)
        all_.bodies.emplace_back(body).call.visible.offset = all_.textures.size();
      llvm::append_range(all_.textures, facts.textures);
      llvm::append_range(all_.reads, facts.reads);
      all_.understood.insert(facts.understood.begin(), facts.understood.end());
      all_.device_types.insert(facts.device_types.begin(), facts.device_types.end());
      all_.host_types.insert(facts.host_types.begin(), facts.host_types.end());
      all_.aliases.insert(facts.aliases.begin(), facts.aliases.end());
      all_.is_used_by_host |= facts.is_used_by_host;
      for (const SourceText* source : project.closure(project.file(unit.file))) files_.insert(source->path());
    }
    for (const auto* positions : {&all_.device_types, &all_.host_types})
      for (const TextPosition& at : *positions) files_.insert(at.file);
    index_bodies();
    for (const Texture& texture : all_.textures) {
      std::vector<const Texture*>& declarations = textures_[texture.name];
      declarations.push_back(&texture);
      if (texture.is_shared) shared_.insert(simple_name(texture.name));
      if (declarations.size() > 1) continue;
      order_.push_back(texture.name);
      by_simple_name_[simple_name(texture.name)].push_back(texture.name);
    }
    std::erase_if(files_,
                  [](const std::string& file) { return file.empty() || StringRef(file).ends_with(kHeader); });
  }

  // Whether the driver API finds the references by their names, and launches the kernels with the arguments
  // that they have now.
  bool is_in_module() {
    if (!is_in_module_) is_in_module_ = !all_.is_used_by_host && is_bound_by_name(project_, order_);
    return *is_in_module_;
  }

  // Without the #include lines, which `users` says where to put.
  report::Fix plan() {
    for (const std::string& file : files_) read_unparsed(project_.file(file));
    for (const Site& site : all_.sites)
      for (const TextPosition& function : site.functions) groups_.join(node(site.at), node(function));
    for (const Site& site : all_.sites) members_[group(site.at)].push_back(&site);
    llvm::StringMap<std::vector<const TextureFacts::Read*>> reads;
    for (const TextureFacts::Read& read : all_.reads) reads[read.texture].push_back(&read);
    for (const std::string& name : order_) spread(name, reads[name]);

    pass_arguments();
    for (const std::string& file : files_) edit_text(project_.file(file));
    if (!constants_.empty() && !is_in_module()) streams_ = order_launches();
    keep_in_constant_memory();
    return {report::Safety::safe, "", description(), std::move(edits_)};
  }

  std::vector<ProjectText::Place> users() const { return {users_.begin(), users_.end()}; }
  const std::set<std::string>& files() const { return files_; }

 private:
  // The bodies that begin at one place, one for each unit that has read it.
  struct Start {
    std::vector<const Body*> bodies;
    size_t reach = 0;  // where these and all earlier ones of the file have ended
  };

  std::pair<const SourceText&, size_t> token(const TextPosition& at) {
    const SourceText& source = project_.file(at.file);
    return {source, source.token_at(at.offset)};
  }

  unsigned node(const TextPosition& at) {
    const unsigned number = nodes_.try_emplace(at, nodes_.size()).first->second;
    groups_.grow(nodes_.size());
    return number;
  }
  unsigned group(const TextPosition& at) { return groups_.findLeader(node(at)); }

  void use_header(const SourceText& source, size_t at) {
    size_t& first = users_.try_emplace(&source, at).first->second;
    first = std::min(first, at);
    // The include must be in force wherever the file uses it.
    while (first > 0 && !source.is_inside(at, source.tokens()[first].branch)) --first;
  }

  void index_bodies() {
    for (const Body& body : all_.bodies) bodies_[body.begin].bodies.push_back(&body);
    std::map<StringRef, size_t> reaches;
    for (auto& [begin, start] : bodies_) {
      files_.insert(begin.file);
      size_t& reach = reaches[begin.file];
      for (const Body* body : start.bodies) reach = std::max(reach, begin.offset + body->length);
      start.reach = reach;
    }
  }

  const Body* body_around(const TextPosition& at) const {
    const Body* innermost = nullptr;
    for (const auto& [begin, start] :
         llvm::reverse(llvm::make_range(bodies_.begin(), bodies_.upper_bound(at)))) {
      if (begin.file != at.file || start.reach <= at.offset) break;
      for (const Body* body : start.bodies)
        if (at.offset < begin.offset + body->length && (!innermost || body->length < innermost->length))
          innermost = body;
    }
    return innermost;
  }

  bool sees(const Site& site, const std::string& texture) const {
    const std::vector<const Texture*>& declarations = textures_.at(texture);
    const auto first = llvm::lower_bound(declarations, all_.textures.data() + site.visible.offset);
    return first != declarations.end() && *first < all_.textures.data() + site.visible.end();
  }

  // Whether the name means that texture there, in any of the units.
  bool can_name(const Body& body, const std::string& texture) const {
    return llvm::any_of(bodies_.at(body.begin).bodies, [&](const Body* same) {
      return sees(same->call, texture) && !same->call.hidden.contains(texture);
    });
  }

  // Adds the calls and reads that no parse saw: under other conditions, or in templates that nothing
  // instantiates.
  void read_unparsed(const SourceText& source) {
    if (declared_.empty())
      for (const Site& site : all_.sites)
        if (site.is_declaration && !site.at.file.empty()) {
          const auto [declarer, name] = token(site.at);
          if (declarer.is_word(name)) declared_[declarer[name]].insert(site.at);
        }
    for (size_t i = 0; i < source.tokens().size(); ++i) {
      const auto function = declared_.find(source[i]);
      const auto named = by_simple_name_.find(source[i]);
      if (function == declared_.end() && named == by_simple_name_.end()) continue;
      const TextPosition at{source.path(), source.offset(i)};
      if (all_.understood.contains(at) || is_commented_out(source, i)) continue;
      const Body* body = body_around(at);
      if (named != by_simple_name_.end()) {
        const std::string& texture = named->second.front();
        const bool is_fetch = base::starts_with_any(taker_of(source, i), {"tex", "surf"}) ||
                              declared_.contains(taker_of(source, i));
        if (body && body->call.caller && can_name(*body, texture) && source[i - 1] != "." &&
            source[i - 1] != "->" && llvm::is_contained({",", ")"}, source[i + 1]))
          all_.reads.push_back({texture, at, *body->call.caller});
        else if (!body && is_fetch && llvm::is_contained({"(", ","}, source[i - 1]))
          all_.reads.push_back({texture, at, at, false, /*is_qualified=*/true});
      } else if (source.call_bracket(i) != kNone) {
        Site site = body ? body->call : Site{.visible = {0, all_.textures.size()}};
        site.at = at;
        site.functions = {function->second.begin(), function->second.end()};
        const size_t start = source.statement_start(i) + (source[source.statement_start(i)] == "extern");
        site.is_declaration = !body && source[start] == "template" && source[start + 1] != "<";
        site.is_fixed =
            !body && !site.is_declaration && !source.text({i, source.call_bracket(i)}).contains("<<<");
        all_.sites.push_back(std::move(site));
      }
    }
  }

  // Whether a file outside these units calls a function of this name that it does not define itself.
  bool is_called_elsewhere(StringRef name) {
    const auto has_site = [&](const SourceText& source, bool with_body) {
      return llvm::any_of(source.occurrences(name), [&](size_t i) {
        const size_t open = source.call_bracket(i);
        return with_body ? open != kNone && source[source.closing(open) + 1] == "{"
                         : source.tokens()[i].braces > 0;
      });
    };
    return llvm::any_of(std::vector(project_.files_with(name)), [&](const std::string& file) {
      if (files_.contains(file) || !is_c_family(file)) return false;
      const SourceText& source = project_.file(file);
      const auto is_prototyped = [&](const SourceText* each) {
        return llvm::any_of(each->occurrences(name), [&](size_t i) {
          return each->text({each->statement_start(i), i}).contains("__");
        });
      };
      return has_site(source, false) && llvm::any_of(project_.closure(source), is_prototyped) &&
             llvm::none_of(project_.closure(source), [&](const SourceText* each) {
               return !files_.contains(each->path()) && has_site(*each, true);
             });
    });
  }

  bool can_pass(const Site& site, const std::string& texture) {
    if (site.is_fixed || site.at.file.empty()) return false;
    const auto [source, name] = token(site.at);
    if (source.call_bracket(name) == kNone) return false;
    if (!site.is_declaration) return site.caller || sees(site, texture);
    const auto has_other_type = [&](const Texture* other) {
      return other->object_type != textures_[texture].front()->object_type;
    };
    return !site.hidden.contains(texture) &&
           (sees(site, texture) || llvm::none_of(textures_[texture], has_other_type)) &&
           !is_called_elsewhere(source[name]);
  }

  void spread(const std::string& texture, llvm::ArrayRef<const TextureFacts::Read*> reads) {
    bool is_passable = by_simple_name_[simple_name(texture)].size() == 1;
    std::vector<unsigned> waiting;
    for (const TextureFacts::Read* read : reads) {
      is_passable &= !read->is_pasted && !read->is_qualified;
      waiting.push_back(group(read->function));
    }
    std::set<unsigned> needers;
    while (is_passable && !waiting.empty()) {
      const unsigned needer = waiting.back();
      waiting.pop_back();
      if (!needers.insert(needer).second) continue;
      for (const Site* site : members_[needer]) {
        is_passable = is_passable && can_pass(*site, texture);
        if (site->caller) waiting.push_back(group(*site->caller));
      }
    }
    is_passable &= !is_in_module();
    if (!is_passable) constants_.insert(texture);
    for (const unsigned needer : is_passable ? needers : std::set<unsigned>())
      needs_[needer].push_back(texture);
  }

  std::string argument_at(const Site& site, const std::string& texture) {
    const std::string name = simple_name(texture).str();
    const std::string scope = texture.substr(0, texture.size() - name.size());
    const std::string global = site.hidden.contains(texture)   ? "::" + texture
                               : site.scope.starts_with(scope) ? name
                                                               : texture;
    if (!site.is_declaration) return site.caller ? name : global;
    const std::string& type = textures_[texture].front()->object_type;
    if (type == "cudaSurfaceObject_t") return type + " " + name;
    if (sees(site, texture)) return formatted("decltype({0})::object {1}", global, name);
    const auto [source, at] = token(site.at);
    use_header(source, at);
    return type + " " + name;
  }

  void pass_arguments() {
    for (const auto& [needer, textures] : needs_) {
      // A prototype that comes before the texture in one unit must do without it in all.
      std::map<TextPosition, const Site*> sites;
      for (const Site* site : members_[needer])
        if (const Site*& kept = sites[site->at]; !kept || site->visible.length < kept->visible.length)
          kept = site;
      for (const auto& [at, site] : sites) {
        std::vector<std::string> arguments;
        for (const std::string& texture : textures) arguments.push_back(argument_at(*site, texture));
        const auto [source, name] = token(at);
        const size_t open = source.call_bracket(name);
        const StringRef gap = source.bytes().slice(source.end_offset(open), source.offset(open + 1));
        // On a list with a line for each argument, the new ones get theirs.
        const std::string comma = gap.contains('\n') && gap.trim().empty() ? "," + gap.str() : ", ";
        if (source[open + 1] == "void" && source[open + 2] == ")")
          edits_.push_back(source.replace({open + 1, open + 2}, llvm::join(arguments, comma)));
        else
          edits_.push_back(
              source.insert(source.offset(open + 1),
                            llvm::join(arguments, comma) + (source[open + 1] == ")" ? "" : comma)));
      }
    }
  }

  // A reference was private to its unit, even in a header.
  void make_static(const SourceText& source, size_t first, size_t name) {
    const bool stays_global = shared_.contains(source[name]);
    bool has_storage = false;
    for (size_t i = source.statement_start(first); i < first; ++i) {
      has_storage |= llvm::is_contained({"static", "extern", "typedef", "using"}, source[i]);
      if (source[i] == "__device__" || source[i] == "__constant__")
        edits_.push_back(source.erase({i, i + 1}));
    }
    if (!has_storage && !stays_global) edits_.push_back(source.insert(source.offset(first), "static "));
  }

  void edit_type(const SourceText& source, size_t i) {
    const TextPosition at{source.path(), source.offset(i)};
    const size_t name = source.closing(i + 1) + 1;
    const StringRef head = source.text({source.statement_start(i), i});
    const bool is_parameter = head.count('(') > head.count(')');
    const bool is_object =
        all_.device_types.contains(at) || (!all_.host_types.contains(at) && is_parameter &&
                                           (head.contains("__device__") || head.contains("__global__")));
    if (!is_object && !is_parameter && source.is_word(name) && source[name + 1] != "=" && !body_around(at))
      make_static(source, i - (source[i - 1] == "struct"), name);
    if (is_object && source[i - 1] == "struct") edits_.push_back(source.erase({i - 1, i}));
    edits_.push_back(
        source.replace({i, i + 1}, "bindless::" + source[i].str() + (is_object ? "_object" : "")));
    use_header(source, i);
  }

  // A header for host code may declare `struct textureReference;`, so as to do without CUDA's headers.
  void edit_base_type(const SourceText& source, size_t i) {
    const auto announces = [&](const SourceText& file, size_t at) {
      return file[at] == source[i] && file[at - 1] == "struct" && file[at + 1] == ";";
    };
    const auto announces_it = [&](const SourceText* file) {
      return llvm::any_of(file->occurrences(source[i]), [&](size_t at) { return announces(*file, at); });
    };
    if (announces(source, i)) {
      if (source[i - 3] != "bindless")
        edits_.push_back(
            source.replace({i - 1, i + 2}, formatted("namespace bindless {{ struct {0}; }", source[i])));
    } else if (!project_.declares(source, source[i]) ||
               llvm::any_of(project_.closure(source), announces_it)) {
      edits_.push_back(source.insert(source.offset(i), "bindless::"));
      if (!announces_it(&source)) use_header(source, i);
    }
  }

  // `name` holds a mode's name.
  void publish_mode(const SourceText& source, size_t name) {
    size_t first = name - 2;
    while (source[first - 1] == "##" || source[first - 1] == "::") first -= 2;
    const size_t assignment = source[name + 1] == "[" ? source.closing(name + 1) + 1 : name + 1;
    const StringRef object = source.text({first, name - 1});
    const bool may_be_constant =
        llvm::any_of(by_simple_name_.lookup(source[name - 2]),
                     [&](const std::string& each) { return constants_.contains(each); }) ||
        all_.aliases.contains(object.str()) || object.contains("##");
    if (!may_be_constant || source[assignment] != "=" || source[first - 1] == "=") return;
    const size_t end = source.statement_end(name);
    if (source.statement_start(first) != first || !is_published_later(source, end, object))
      edits_.push_back(source.insert(source.end_offset(end - (source[end] == ";")),
                                     formatted(", {0}update()", source.text({first, name}))));
  }

  void edit_text(const SourceText& source) {
    for (size_t i = 0; i < source.tokens().size(); ++i) {
      const StringRef word = source[i];
      if (is_reference_type(source, i)) {
        if (!is_commented_out(source, i) && !is_for_old_toolkits(source, i)) edit_type(source, i);
      } else if ((word == "textureReference" || word == "surfaceReference") && source[i - 2] != "bindless") {
        edit_base_type(source, i);
      } else if (word == "cudaGetTextureReference" || word == "cudaGetSurfaceReference") {
        if (const auto arguments = source.arguments(i + 1);
            arguments.size() == 2 && source[arguments[1].begin].starts_with("\""))
          edits_.push_back(source.replace(arguments[1], "&" + source.text(arguments[1]).trim('"').str()));
      } else if (!constants_.empty() && llvm::is_contained(kModes, word) &&
                 (source[i - 1] == "." || source[i - 1] == "->")) {
        publish_mode(source, i);
      } else if (source.is_word(i) && all_.device_types.contains({source.path(), source.offset(i)})) {
        edits_.push_back(source.insert(source.end_offset(i), "::object"));
      }
    }
    for (const Texture& texture : all_.textures)
      if (texture.alias && texture.alias->file == source.path())
        make_static(source, source.token_at(texture.alias->offset), source.token_at(texture.at.offset));
  }

  bool is_for_old_toolkits(const SourceText& source, size_t i) const {
    const TextPosition at{source.path(), source.offset(i)};
    return !all_.host_types.contains(at) && !all_.device_types.contains(at) &&
           source.is_guarded_by_version(i);
  }

  // Whether a kernel may be launched by code that is not here.
  bool lends_a_kernel() {
    return llvm::any_of(all_.sites, [&](const Site& site) {
      if (!site.is_declaration || site.at.file.empty()) return false;
      const auto [source, name] = token(site.at);
      const auto takes_address = [](const Site* other) { return other->is_fixed && !other->is_declaration; };
      return source.text({source.statement_start(name), name}).contains("__global__") &&
             (llvm::any_of(members_[group(site.at)], takes_address) || is_called_elsewhere(source[name]));
    });
  }

  // Returns the STREAMS of BINDLESS_IN_CONSTANT_MEMORY.
  StringRef order_launches() {
    if (has_only_blocking_streams(project_, files_)) return "blocking_streams";
    bool uses_default_stream = false;
    auto launches = lends_a_kernel() ? std::nullopt : launches_in(project_, files_, uses_default_stream);
    if (!launches) return "any_streams";
    llvm::erase_if(*launches, [&](const LaunchText& launch) {
      const Body* body =
          body_around({launch.source->path(), launch.source->offset(launch.configuration[0].begin)});
      return body && body->call.caller;
    });
    if (llvm::none_of(*launches, std::mem_fn(&LaunchText::names_stream))) return "blocking_streams";
    if (uses_default_stream) return "any_streams";
    for (const LaunchText& launch : *launches) {
      llvm::append_range(edits_, launch.on_its_stream());
      use_header(*launch.source, launch.configuration[0].begin);
    }
    return "named_streams";
  }

  std::string mirror_of(StringRef name) {
    return is_in_module() ? formatted("BINDLESS_IN_MODULE({0})", name)
                          : formatted("BINDLESS_IN_CONSTANT_MEMORY({0}, {1})", name, streams_);
  }

  void keep_in_constant_memory() {
    for (const TextureFacts::Read& read : all_.reads)
      if (constants_.contains(read.texture) && !read.at.file.empty()) {
        const auto [source, name] = token(read.at);
        edits_.push_back(source.insert(source.end_offset(name), read.is_pasted ? "##_object" : "_object"));
      }
    for (const Texture& texture : all_.textures) {
      const auto is_earlier = [](const Texture* other) { return !other->is_definition; };
      if (!constants_.contains(texture.name) ||
          (texture.is_definition && llvm::any_of(textures_[texture.name], is_earlier)))
        continue;
      const auto [source, name] = token(texture.at);
      size_t end = source.statement_end(name);
      // A macro that declares it may bring its own semicolon, and functions that read it.
      if (const auto definition = declaration_in_macro(source, name, simple_name(texture.name))) {
        edits_.push_back(*definition);
        continue;
      }
      // Under other conditions, other declarations of the name may count.
      const std::string line = "\n" + mirror_of(simple_name(texture.name)) + ";";
      for (const size_t i : source.occurrences(source[name]))
        if (i == name || (source[i - 1] == ">" && source.tokens()[i].branch != source.tokens()[name].branch &&
                          source.tokens()[i].directive == kNone &&
                          source[source.statement_start(i)] != "extern" && source[i + 1] == ";")) {
          end = source.statement_end(i);
          const StringRef rest = source.bytes().substr(source.end_offset(end)).take_until([](char c) {
            return c == '\n' || c == '\r';
          });
          edits_.push_back(source.insert(
              source.end_offset(end) + (rest.trim().starts_with("//") ? rest.size() : 0), line));
        }
    }
  }

  // Nothing unless the token is, or is an argument of, a macro in whose body a reference is declared.
  std::optional<Edit> declaration_in_macro(const SourceText& user, size_t at, StringRef name) {
    const StringRef macro = user[at] == name ? taker_of(user, at) : user[at];
    for (const std::string& file : files_) {
      const SourceText& source = project_.file(file);
      for (const SourceText::Directive& directive : source.directives())
        for (size_t i = directive.tokens.begin;
             directive.name == "define" && directive.operand == macro && i < directive.tokens.end; ++i) {
          const size_t first = is_reference_type(source, i) ? source.closing(i + 1) + 1 : kNone;
          if (first >= directive.tokens.end) continue;
          size_t end = first + 1;
          while (source[end] == "##") end += 2;
          const size_t last = source.statement_end(first);
          const std::string added = mirror_of(source.text({first, end}));
          return source.insert(source.end_offset(last),
                               source[last] == ";" ? " " + added + ";" : "; " + added);
        }
    }
    return std::nullopt;
  }

  std::string description() const {
    std::vector<std::string> passed, kept;
    for (const std::string& name : order_)
      (constants_.contains(name) ? kept : passed).push_back("`" + name + "`");
    std::vector<std::string> parts;
    if (!passed.empty()) parts.push_back(formatted("pass {0} to device code", base::join_words(passed)));
    if (!kept.empty()) parts.push_back(formatted("keep {0} in constant memory", base::join_words(kept)));
    return formatted("use objects, through {0}{1}{2}", kHeader, parts.empty() ? "" : ": ",
                     llvm::join(parts, ", and "));
  }

  ProjectText& project_;
  TextureFacts all_;
  std::set<std::string> files_;
  std::map<std::string, std::vector<const Texture*>> textures_;  // the declarations of each
  std::vector<std::string> order_;                               // their names, as declared
  llvm::StringMap<std::vector<std::string>> by_simple_name_;
  std::set<StringRef> shared_;  // the simple names of those that other files may use
  std::map<TextPosition, Start> bodies_;
  std::map<StringRef, std::set<TextPosition>> declared_;  // device functions, by name
  std::map<TextPosition, unsigned> nodes_;
  llvm::IntEqClasses groups_;
  std::map<unsigned, std::vector<const Site*>> members_;
  std::map<unsigned, std::vector<std::string>> needs_;
  std::set<std::string> constants_;
  StringRef streams_;  // on which those are read
  std::optional<bool> is_in_module_;
  std::map<const SourceText*, size_t> users_;
  std::vector<Edit> edits_;
};

std::vector<Units> sharing_references(llvm::ArrayRef<Published<TextureFacts>> units) {
  llvm::IntEqClasses classes(units.size());
  std::map<std::string, unsigned> first_users;
  for (const auto& [index, published] : llvm::enumerate(units)) {
    std::set<std::string> shared{published.unit.file};
    for (const auto* positions : {&published.facts.host_types, &published.facts.device_types})
      for (const TextPosition& at : *positions) shared.insert(at.file);
    for (const TextureFacts::Read& read : published.facts.reads) shared.insert(read.at.file);
    for (const Texture& texture : published.facts.textures)
      if (texture.is_shared) shared.insert(texture.name);
    for (const std::string& key : shared)
      classes.join(index, first_users.try_emplace(key, index).first->second);
  }
  classes.compress();
  std::vector<Units> sets(classes.getNumClasses());
  for (const auto& [index, published] : llvm::enumerate(units)) sets[classes[index]].push_back(&published);
  return sets;
}

bool is_about_references(const report::Finding& finding) {
  const StringRef name = StringRef(finding.message).split('`').second.split('`').first;
  return finding.rule == report::Rule::removed_api && !name.starts_with("<") &&
         (name.contains_insensitive("texture") || name.contains_insensitive("surface")) &&
         !name.contains("::");
}

}  // namespace

void repair_textures(ProjectText& project, llvm::ArrayRef<Published<TextureFacts>> units,
                     Findings& findings) {
  struct Planned {
    report::Fix fix;
    std::vector<ProjectText::Place> users;
    std::vector<report::Finding*> findings;
  };
  std::vector<Planned> plans;
  std::vector<std::string> all_users;
  // The host code serves all modules, so they have one fix.
  std::optional<Planned> modules;
  for (const Units& set : sharing_references(units)) {
    Port port(project, set);
    Planned planned{port.plan(), port.users()};
    std::set<std::string> edited;
    for (const Edit& edit : planned.fix.edits) edited.insert(edit.file);
    for (report::Finding& finding : findings)
      if (is_about_references(finding) && edited.contains(finding.where.file))
        planned.findings.push_back(&finding);
    if (planned.findings.empty()) continue;
    for (const auto& [source, token] : planned.users) all_users.push_back(source->path());
    if (!port.is_in_module()) {
      plans.push_back(std::move(planned));
    } else if (!modules) {
      modules = std::move(planned);
    } else {
      llvm::append_range(modules->fix.edits, planned.fix.edits);
      llvm::append_range(modules->users, planned.users);
      llvm::append_range(modules->findings, planned.findings);
    }
  }
  if (const std::optional<DriverPort> driver = modules ? port_driver_calls(project) : std::nullopt) {
    std::vector<std::string> hosts;
    for (const auto& [source, token] : driver->users) hosts.push_back(source->path());
    llvm::append_range(modules->fix.edits,
                       project.include_support("bindless_driver.h", driver->users, hosts));
    llvm::append_range(modules->fix.edits, driver->edits);
    modules->fix.description += ", and set it through bindless_driver.h";
    plans.push_back(std::move(*modules));
  } else if (modules) {
    modules->findings.front()->notes.push_back(
        {"the host binds this by name: make a texture object there, as with cuTexObjectCreate, and pass it "
         "to the "
         "kernel as an argument"});
  }
  for (auto& [fix, users, found] : plans) {
    std::vector<Edit> edits = project.include_support(kHeader, users, all_users);
    llvm::append_range(edits, fix.edits);
    fix.edits = joined(std::move(edits));
    const report::Location first =
        (*llvm::min_element(found, [](auto* a, auto* b) {
          return std::pair(!StringRef(a->message).starts_with("`texture`") &&
                               !StringRef(a->message).starts_with("`surface`"),
                           a->where) < std::pair(!StringRef(b->message).starts_with("`texture`") &&
                                                     !StringRef(b->message).starts_with("`surface`"),
                                                 b->where);
        }))->where;
    for (report::Finding* finding : found)
      if (finding->where == first)
        finding->fix = fix;
      else
        finding->notes = {
            {formatted("the fix at {0}:{1} covers this too", base::display_path(first.file), first.line)}};
  }
}

}  // namespace kernfit::rules
