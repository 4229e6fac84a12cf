/* In place of libFuzzer, gives a target each file named, so that seeds and findings are tests. */
#include <stdio.h>

#include "base/alloc.h"
#include "fuzz/fuzz.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        static char bytes[1 << 20];
        FILE *file = fopen(argv[i], "rb");
        if (!file) {
            perror(argv[i]);
            return 1;
        }
        size_t size = fread(bytes, 1, sizeof bytes, file);
        fclose(file);
        uint8_t *exact = alloc_copy(bytes, size);
        LLVMFuzzerTestOneInput(exact, size);
        free(exact);
    }
    return argc > 1 ? 0 : 1;
}
