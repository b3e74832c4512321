#include <gmock/gmock.h>

#include "project.h"

namespace kernfit::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string vcxproj(const std::string& definitions, const std::string& item = "") {
  return R"(<?xml version="1.0" encoding="utf-8"?>
<Project>
  <ItemGroup><ProjectConfiguration Include="Debug|x64"/><ProjectConfiguration Include="Release|x64"/></ItemGroup>
  <Import Project="$(VCTargetsPath)\BuildCustomizations\CUDA 12.4.props"/>
)" + definitions +
         "\n  <ItemGroup>\n    <CudaCompile Include=\".\\A.CU\">\n" + item +
         "    </CudaCompile>\n  </ItemGroup>\n</Project>\n";
}

std::string generation(const std::string& value, const std::string& condition = "") {
  return "<ItemDefinitionGroup Condition=\"" + condition + "\"><CudaCompile><CodeGeneration>" + value +
         "</CodeGeneration></CudaCompile></ItemDefinitionGroup>";
}

std::string vcproj(const std::string& boxes, const std::string& own = "", const std::string& more = "") {
  return "<VisualStudioProject>\n<Configurations><Configuration Name=\"Debug|Win32\">\n<Tool Name=\"Cudart "
         "Build Rule\" " +
         boxes + "/>" + more +
         "</Configuration></Configurations>\n<Files><Filter><File "
         "RelativePath=\".\\a.cu\"><FileConfiguration Name=\"Debug|Win32\">\n"
         "<Tool Name=\"Cudart Build Rule\" " +
         own + "/></FileConfiguration></File></Filter></Files></VisualStudioProject>\n";
}

TEST(VisualStudio, ReadsEachConfiguration) {
  const std::string both =
      generation("compute_70,sm_70", "'$(Configuration)|$(Platform)'=='Debug|x64'") +
      generation("compute_80,sm_80;%(CodeGeneration)", "'$(Configuration)' != 'debug' And !Exists('none')");
  expect_targets("p.vcxproj", "",
                 {
                     {vcxproj("").c_str(), "default"},
                     {vcxproj(both).c_str(), "compute_70 sm_70 | compute_52 compute_80 sm_52 sm_80"},
                     {vcxproj(generation("compute_70,sm_70%3bcompute_80,sm_80")).c_str(),
                      "compute_70 compute_80 sm_70 sm_80"},
                     {vcxproj(generation("sm_70")).c_str(), "malformed:sm_70"},
                     {vcxproj(generation("$(FromTheEnvironment)")).c_str(), "unknown"},
                     {vcxproj(generation("compute_70,sm_70"),
                              "<AdditionalOptions>-gencode=arch=compute_80,code=\\&quot;sm_80,compute_80\\&"
                              "quot;</AdditionalOptions>")
                          .c_str(),
                      "compute_70 compute_80 sm_70 sm_80"},
                 });
}

TEST(VisualStudio, ConditionsNameTheConfigurationsOfAProjectThatListsNone) {
  const Project project(
      {{"p.vcxproj", "<Project>" +
                         generation("compute_70,sm_70", "'$(Configuration)|$(Platform)' == 'Debug|x64'") +
                         "<ItemGroup><CudaCompile Include=\"a.cu\"/></ItemGroup></Project>"}});
  EXPECT_EQ(project.targets(), "compute_70 sm_70");
}

TEST(VisualStudio, FollowsPropertySheets) {
  const Project project(
      {{"p.vcxproj", vcxproj("<ImportGroup><Import Project=\"props\\cards.props\"/></ImportGroup>" +
                             generation("$(Cards)"))},
       {"props/cards.props",
        "<Project><PropertyGroup>\n<Cards>compute_70,sm_70</Cards></"
        "PropertyGroup><ItemDefinitionGroup><ClCompile>"
        "<PreprocessorDefinitions>WIN32;N=4</PreprocessorDefinitions></ClCompile></ItemDefinitionGroup></"
        "Project>"}});
  EXPECT_EQ(project.place(project.unit().targets.where), "props/cards.props:2:8");
  EXPECT_THAT(project.unit().flags.macros, ElementsAre("-DN=4"));
  project.write("props/cards.props", "<Project>\n<Import Project=\"cards.props\"/></Project>");
  EXPECT_THAT(project.findings(), ElementsAre("props/cards.props:2 incomplete-analysis"));
  project.write("props/cards.props", "<Project>\n\n<A></B></Project>");
  EXPECT_THAT(project.findings(), ElementsAre("props/cards.props:3 incomplete-analysis"));
}

TEST(VisualStudio, ReportsAFileLeftOnALowerTarget) {
  const std::string shared = generation("compute_80,sm_80");
  const Project project(
      {{"p.vcxproj", vcxproj(shared, "      <CodeGeneration>compute_52,sm_52</CodeGeneration>\n")}});
  EXPECT_THAT(project.findings(), ElementsAre("p.vcxproj:8 target-ignored"));
  EXPECT_EQ(project.builds().findings[0].fix->safety, report::Safety::unsafe);
  project.fix();
  EXPECT_EQ(project.read("p.vcxproj"), vcxproj(shared));
  EXPECT_THAT(Project({{"p.vcxproj", vcxproj(shared, "<CodeGeneration>compute_90,sm_90</CodeGeneration>")}})
                  .findings(),
              IsEmpty());
}

TEST(VisualStudio, GetsASettingWhereItHasNone) {
  for (const std::string& definitions :
       {std::string(), generation("%(CodeGeneration)"),
        std::string("<ItemDefinitionGroup><CudaCompile>\n  "
                    "<FastMath>true</FastMath></CudaCompile></ItemDefinitionGroup>")}) {
    const Project project({{"p.vcxproj", vcxproj(definitions)}});
    project.apply(builds::add_targets(project.unit().targets, images("sm_80 sm_86")));
    EXPECT_EQ(project.targets(), "compute_80 compute_86 sm_80 sm_86") << project.read("p.vcxproj");
  }
}

TEST(VisualStudio, ReadsTheBoxesOfOldProjects) {
  expect_targets("p.vcproj", "",
                 {
                     {vcproj("").c_str(), "compute_10 compute_20 sm_10 sm_20"},
                     {vcproj("Arch1=\"13\" Arch2=\"0\"").c_str(), "compute_13 sm_13"},
                     {vcproj("Arch1=\"13\"", "Arch1=\"20\"").c_str(), "compute_20 sm_20"},
                 });
  const Project project({{"p.vcproj", vcproj("Arch1=\"20\"")}});
  project.apply(builds::add_targets(project.unit().targets, images("sm_30")));
  EXPECT_EQ(project.targets(), "compute_20 compute_30 sm_20 sm_30");
}

TEST(VisualStudio, BoxesHaveNoEffectUnderFindCuda) {
  const std::string generated =
      vcproj("Arch1=\"20\" Arch2=\"20\"", "", "<Tool PreprocessorDefinitions=\"CMAKE_INTDIR=Debug\"/>");
  const Project project({{"CMakeLists.txt", "project(p)\nfind_package(CUDA)\ncuda_add_executable(t a.cu)\n"},
                         {"build/t.vcproj", generated}});
  EXPECT_THAT(project.findings(), ElementsAre("CMakeLists.txt:3 target-ignored"));
  project.fix();
  EXPECT_EQ(project.targets(), "compute_20 sm_20");
  EXPECT_EQ(project.read("build/t.vcproj"), generated);
  EXPECT_THAT(project.findings(), IsEmpty());
}

TEST(Eclipse, AnItemOfAListMayHoldAFlagAndItsValue) {
  const Project project({{".cproject", R"(<cproject><storageModule><cconfiguration>
<storageModule moduleId="cdtBuildSystem"><configuration><folderInfo><toolChain><tool name="NVCC Compiler" command="nvcc">
<option valueType="stringList"><listOptionValue value="-gencode arch=compute_70,code=sm_70"/></option>
</tool></toolChain></folderInfo></configuration></storageModule></cconfiguration></storageModule></cproject>)"}});
  EXPECT_EQ(project.targets(), "sm_70");
  project.apply(builds::add_targets(project.unit().targets, images("sm_80")));
  EXPECT_EQ(project.targets(), "sm_70 sm_80");
}

TEST(Eclipse, AnEmptiedItemKeepsItsQuotes) {
  const Project project({{".cproject", R"(<cproject><storageModule><cconfiguration>
<storageModule moduleId="cdtBuildSystem"><configuration><folderInfo><toolChain><tool name="NVCC Compiler" command="nvcc"><option>
<listOptionValue value="-gencode=arch=compute_70,code=sm_70"/><listOptionValue value="-arch=compute_80"/>
</option></tool></toolChain></folderInfo></configuration></storageModule></cconfiguration></storageModule></cproject>)"}});
  const flags::BuildTargets targets = project.unit().targets;
  project.apply(builds::remove_targets(targets, {&targets.entries.front()}));
  EXPECT_THAT(project.read(".cproject"), HasSubstr("value=\"\"/>"));
  EXPECT_THAT(project.findings(), IsEmpty());
}

TEST(Eclipse, ReadsAndEditsTheTickedBoxes) {
  const Project project({{"old/b.cu", ""}, {".cproject", R"(<cproject><storageModule><cconfiguration>
<storageModule moduleId="cdtBuildSystem"><configuration name="Debug"><folderInfo><toolChain>
<tool superClass="nvcc.compiler.base"><option valueType="definedSymbols"><listOptionValue value="N=4"/></option></tool>
</toolChain></folderInfo><sourceEntries><entry excluding="old" name=""/></sourceEntries></configuration></storageModule>
<storageModule moduleId="com.nvidia.cuda.ide.build.project.ICudaProjectConfiguration"><executable>
	<sass major="2" minor="1"/>
	<ptx major="2" minor="0"/>
</executable></storageModule></cconfiguration></storageModule></cproject>)"}});
  EXPECT_EQ(project.targets(), "compute_20 sm_21");
  EXPECT_EQ(project.targets("old/b.cu"), "unknown");
  EXPECT_THAT(project.unit().flags.macros, ElementsAre("-DN=4"));
  project.apply(builds::add_targets(project.unit().targets, images("sm_35")));
  EXPECT_THAT(
      project.read(".cproject"),
      HasSubstr("\n\t<sass major=\"3\" minor=\"5\"/>\n\t<ptx major=\"3\" minor=\"5\"/>\n</executable>"));
}

}  // namespace
}  // namespace kernfit::test
