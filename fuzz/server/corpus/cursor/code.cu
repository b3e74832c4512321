ns::k<A<2>><<<g, b>>>(x); // 🌊
asm volatile("redux.sync.add.s32 %0, %1, 1;\n" : "=r"(a) : "r"(f(b)));
