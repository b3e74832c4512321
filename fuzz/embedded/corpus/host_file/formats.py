A = f"""kernel void {n}() {{ }}""" + r'// x' "__kernel void k(%(t)s x){${y}}" % d
def f(src):
    p = cl.Program(c, "\n".join([A, "#define B(a) a" "B(1);"]).replace("B", t).format()).build(options=["-DX"])
    p.k(q)
