/* Runs the deterministic simulation. `sm_chaos FIRST COUNT` runs other seeds, and tells the whole
 * story of a single one. */
#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sa/sa.h"
#include "sm/phases.h"
#include "support/chaos.h"
#include "support/test.h"

static uint64_t first_seed = 0;
static uint64_t seed_count = LONG_RUN(300);
static uint64_t seed_under_way;

static enum {
    NO_BUG,
    IGNORES_RIVALS,
    FORGETS_LIDS,
    SKIPS_PKEYS,
    DROPS_SYNCED_STATE,
    SKIPS_REPAIRS
} planted;

WRAP(election_judge);
WRAP(assign_lids);
WRAP(read_pkeys);
WRAP(sa_load);
WRAP(write_waves);
/* A simulated crash loses nothing that was written, so the disk need not be waited for. */
WRAP(fsync);

int wrap_fsync(int file)
{
    (void)file;
    return 0;
}

enum verdict wrap_election_judge(struct election *election, const struct rival *rivals,
                                 uint32_t count, uint64_t now, const struct rival **rival)
{
    bool is_blind = planted == IGNORES_RIVALS && election->state == SM_MASTER;
    return real_election_judge(election, rivals, is_blind ? 0 : count, now, rival);
}

bool wrap_assign_lids(struct sweep *sweep)
{
    if (planted == FORGETS_LIDS) {
        lid_book_free(&sweep->context->memory.book);
        sweep->context->memory.book = (struct lid_book){0};
    }
    return real_assign_lids(sweep);
}

bool wrap_read_pkeys(struct sweep *sweep)
{
    return !(planted == SKIPS_PKEYS && sweep->installed) && real_read_pkeys(sweep);
}

bool wrap_sa_load(struct sa *sa, const void *bytes, size_t length, uint64_t now,
                  struct error *error)
{
    return planted == DROPS_SYNCED_STATE || real_sa_load(sa, bytes, length, now, error);
}

bool wrap_write_waves(struct sweep *sweep)
{
    return !(planted == SKIPS_REPAIRS && sweep->installed) && real_write_waves(sweep);
}

static void every_seed_heals(void **state)
{
    (void)state;
    for (seed_under_way = first_seed; seed_under_way < first_seed + seed_count; seed_under_way++)
        chaos_run(seed_under_way, seed_count == 1);
}

/* Each of these once made a manager sweep without end. */
static void a_sweep_after_dropping_slow_nodes_comes_to_an_end(void **state)
{
    (void)state;
    chaos_run(4144, false);
    chaos_run(5116, false);
}

static int name_failed_seed(void **state)
{
    (void)state;
    if (seed_under_way < first_seed + seed_count)
        printf("To replay it: sm_chaos %" PRIu64 " 1\n", seed_under_way);
    return 0;
}

/* In a child, since the verdict is a failed test. */
static void assert_caught(unsigned bug, const char *verdict)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        planted = bug;
        for (uint64_t seed = 0; seed < 300; seed++)
            chaos_run(seed, false);
        _exit(0);
    }
    close(ends[1]);
    char said[4096] = {0};
    FILE *output = fdopen(ends[0], "r");
    assert_true(fread(said, 1, sizeof said - 1, output) > 0);
    fclose(output);
    waitpid(child, NULL, 0);
    assert_contains(said, verdict);
}

static void planted_bugs_are_caught(void **state)
{
    (void)state;
    scratch_path("");
    assert_caught(IGNORES_RIVALS, "masters");
    assert_caught(FORGETS_LIDS, "has moved");
    assert_caught(SKIPS_PKEYS, "not apart");
    assert_caught(DROPS_SYNCED_STATE, "is lost");
    assert_caught(SKIPS_REPAIRS, "tables");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(every_seed_heals, name_failed_seed),
        cmocka_unit_test(a_sweep_after_dropping_slow_nodes_comes_to_an_end),
        cmocka_unit_test(planted_bugs_are_caught),
    };
    if (argc == 3) {
        first_seed = strtoull(argv[1], NULL, 0);
        seed_count = strtoull(argv[2], NULL, 0);
        cmocka_set_test_filter("every_seed_heals");
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
