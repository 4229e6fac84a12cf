/* Proves the tables that dump_fts wrote for a fabric, or with none, plans some:
 * prove_routes FABRIC [TABLES] */
#include <ibweave.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("Usage: prove_routes FABRIC [TABLES]\n", stderr);
        return IBW_INPUT;
    }
    ibw_error error;
    ibw_routes *routes = NULL;
    ibw_fabric *fabric = ibw_fabric_load(argv[1], &error);
    if (fabric && argc > 2)
        routes = ibw_routes_load(fabric, argv[2], &error);
    else if (fabric)
        routes = ibw_routes_plan(fabric, NULL, &error);

    bool is_proved = routes && ibw_routes_prove(routes, &error);
    if (is_proved)
        printf("all %zu nodes reach each other, with no credit loop\n", ibw_fabric_nodes(fabric));
    else
        fprintf(stderr, "%s\n", error.text);
    ibw_routes_free(routes);
    ibw_fabric_free(fabric);
    return is_proved ? 0 : (int)error.kind;
}
