// What Microsoft's C library declares in the standard headers, and glibc does not.
#pragma once
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

typedef int errno_t;
typedef long long __time64_t;
struct _timeb {
  time_t time;
  unsigned short millitm;
  short timezone, dstflag;
};
void _ftime(_timeb*);
#define _countof(array) (sizeof(array) / sizeof((array)[0]))
#define _MAX_PATH 260
#define _TRUNCATE ((size_t)-1)

// The secure functions come with and without a size.
#define KERNFIT_SECURE(name) \
  template <class... A>      \
  int name##_s(A&&...);
KERNFIT_SECURE(fopen)
KERNFIT_SECURE(freopen)
KERNFIT_SECURE(printf)
KERNFIT_SECURE(fprintf)
KERNFIT_SECURE(sprintf)
KERNFIT_SECURE(vsprintf)
KERNFIT_SECURE(_snprintf)
KERNFIT_SECURE(_vsnprintf)
KERNFIT_SECURE(vsnprintf)
KERNFIT_SECURE(swprintf)
KERNFIT_SECURE(scanf)
KERNFIT_SECURE(sscanf)
KERNFIT_SECURE(fscanf)
KERNFIT_SECURE(strcpy)
KERNFIT_SECURE(strncpy)
KERNFIT_SECURE(strcat)
KERNFIT_SECURE(strncat)
KERNFIT_SECURE(memcpy)
KERNFIT_SECURE(localtime)
KERNFIT_SECURE(gmtime)
KERNFIT_SECURE(ctime)
KERNFIT_SECURE(_ftime)
KERNFIT_SECURE(_itoa)
KERNFIT_SECURE(_dupenv)
KERNFIT_SECURE(mbstowcs)
KERNFIT_SECURE(wcstombs)
#undef KERNFIT_SECURE
char* strtok_s(char*, const char*, char**);
int _snprintf(char*, size_t, const char*, ...);
int _vsnprintf(char*, size_t, const char*, va_list);
int _stricmp(const char*, const char*);
int stricmp(const char*, const char*);
int _strnicmp(const char*, const char*, size_t);
int strnicmp(const char*, const char*, size_t);
char* _strdup(const char*);
char* _itoa(int, char*, int);
char* itoa(int, char*, int);
int _fseeki64(FILE*, long long, int);
long long _ftelli64(FILE*);
int _fileno(FILE*);
void* _aligned_malloc(size_t, size_t);
void _aligned_free(void*);
int _isnan(double);
int _finite(double);
