#define OPEN namespace lib { inline namespace v1 {
#define CLOSE } }
#define SIZE 4
OPEN
typedef void (*callback)(int);
enum { first, second = 2 };
template <int N, bool = N < 3> struct small { static constexpr int size = N; };
struct base { virtual int kind() const = 0; int (*hook)(int); };
struct shape final : base {
  shape() : sides{SIZE}, name("}") {}
  int kind() const { return 1; }
#if SIZE > 3
  static constexpr int corners() { return SIZE; }
#endif
  friend bool operator==(const shape&, const shape&) { return true; }
  template <class T> auto scaled(T t) const { return t * sides; }
  int sides;
  const char* name;
};
template <class T> struct layout { T item; };
template <class T> struct holder {
  using layout = layout<T>;
  union storage { storage(int, int) {} layout held; };
  storage stored{1, 2};
};
template <class T> struct traits;
template <> struct traits<shape> { using type = int; };
template <class T> T (largest)() { return T(); }
constexpr long operator""_m(unsigned long long n) { return n; }
CLOSE
#undef SIZE
struct never_named { unknown_type breaks_a_full_parse; };
