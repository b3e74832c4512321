// The types of Winsock. Unlike the rest of the Windows API, their names have no capital.
#pragma once

#include <kernfit_win32.h>

typedef unsigned int socklen_t;  // an int on Windows; this agrees with glibc's
struct in_addr {
  ULONG s_addr;
};
struct sockaddr {
  USHORT sa_family;
  CHAR sa_data[14];
};
struct sockaddr_in {
  USHORT sin_family, sin_port;
  in_addr sin_addr;
  CHAR sin_zero[8];
};
