/* Which M_Key a request carries. A port that has shown its key gets that one, and any other gets
 * the keyring's guesses in turn. */
#pragma once

#include "scan/scan.h"

/* For attempt 0, 1, ... of a request to the port's agent or, as a probe, to what is beyond it. */
uint64_t key_for_attempt(const struct scan *scan, uint32_t port, bool is_probe, unsigned attempt);

/* At protection level 1 a wrong key is answered, but with the key shown as 0. Returns the key to
 * ask with next, or 0 if the reply is as good as it will get. */
uint64_t key_to_try_next(const struct scan *scan, uint32_t port, const struct smp *reply,
                         uint64_t tried);
