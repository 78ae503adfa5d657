#pragma once

// For loops that the compiler vectorises well only with byte shuffles, which the x86-64 baseline lacks.
// ThreadSanitizer instruments the code that picks a clone, which runs before the sanitizer has started.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define SUMAC_WITH_SHUFFLES __attribute__((target_clones("avx2", "default"), flatten))
#else
#define SUMAC_WITH_SHUFFLES
#endif
