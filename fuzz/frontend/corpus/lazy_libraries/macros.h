#define A B
#define B const C(x)
#define C(x) x
#define O namespace n {
#define E }
O template <class T> A f(A a, T = 1); struct s {
#define Z
 s(A); A g(); }; A v; A w; A y; using n::operator+; E O E O E O E
