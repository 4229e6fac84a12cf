#include <stdio.h>

int main(void)
{
    puts("ibweave " IBWEAVE_VERSION);
    return 0;
}
