// The types of the Windows API, and the functions that CUDA programs use most. Errors about its other names
// in host code are forgiven.
#pragma once
#define __KERNFIT_WINDOWS_MODEL 1
#define _WINDOWS_

#define WINAPI
#define APIENTRY
#define CALLBACK
#define VOID void
#define CONST const
#define TEXT(text) text
#define _T(text) text
#define _tmain main
#define MAX_PATH 260
#define INFINITE 0xFFFFFFFF
#define INVALID_HANDLE_VALUE ((HANDLE) - 1)
#ifndef TRUE
#define TRUE 1
#define FALSE 0
#endif

typedef char CHAR, TCHAR, _TCHAR, *LPSTR, *LPTSTR;
typedef const char *LPCSTR, *LPCTSTR;
typedef wchar_t WCHAR, *LPWSTR;
typedef const wchar_t* LPCWSTR;
typedef unsigned char BYTE, UCHAR, UINT8, *LPBYTE;
typedef short SHORT, INT16;
typedef unsigned short WORD, USHORT, UINT16;
typedef int BOOL, INT, INT32, LONG, HRESULT;
typedef unsigned int UINT, UINT32, ULONG, DWORD, *LPDWORD;
typedef long long LONGLONG, INT64, LONG_PTR, LPARAM, LRESULT;
typedef unsigned long long ULONGLONG, UINT64, DWORD64, DWORD_PTR, ULONG_PTR, SIZE_T, WPARAM, SOCKET;
typedef float FLOAT;
typedef void *PVOID, *LPVOID, *HANDLE, *HMODULE, *HINSTANCE, *HWND, *HDC, *HGLRC;
typedef DWORD (*LPTHREAD_START_ROUTINE)(LPVOID);
union LARGE_INTEGER {
  struct {
    DWORD LowPart;
    LONG HighPart;
  };
  LONGLONG QuadPart;
};
struct FILETIME {
  DWORD dwLowDateTime, dwHighDateTime;
};
struct SYSTEMTIME {
  WORD wYear, wMonth, wDayOfWeek, wDay, wHour, wMinute, wSecond, wMilliseconds;
};
struct CRITICAL_SECTION {};

BOOL QueryPerformanceCounter(LARGE_INTEGER*);
BOOL QueryPerformanceFrequency(LARGE_INTEGER*);
DWORD GetTickCount();
ULONGLONG GetTickCount64();
DWORD timeGetTime();
DWORD GetLastError();
void Sleep(DWORD);
void GetSystemTimeAsFileTime(FILETIME*);
void GetLocalTime(SYSTEMTIME*);
HANDLE CreateThread(void*, SIZE_T, LPTHREAD_START_ROUTINE, LPVOID, DWORD, LPDWORD);
DWORD WaitForSingleObject(HANDLE, DWORD);
BOOL CloseHandle(HANDLE);
int _getch();
int getch();
int _kbhit();
int kbhit();
int _mkdir(const char*);
int _access(const char*, int);
