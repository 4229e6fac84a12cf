/* Marks a function whose loops gain from wide vectors. The program picks a version when it starts.
 */
#pragma once

#ifdef __x86_64__
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif
