std::ostringstream s; s << "#if A" << std::to_string(n) << "__kernel void k() {" << std::endl << "}";
cl::Program::Sources v; v.push_back({s.str().c_str(), 22}); cl::Program p(c, v); p.build({d}, "-cl-std=CL2.0");
cl::Kernel k(p, "k"); auto w = load("a.cl"); clCreateKernel(w, "j", 0);
