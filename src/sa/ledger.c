#include "sa/ledger.h"

#include "sa/groups.h"

static void client_free(struct client *client)
{
    ARRAY_FREE(client->memberships);
    ARRAY_FREE(client->services);
    ARRAY_FREE(client->subscriptions);
    ARRAY_FREE(client->aliases);
    free(client);
}

void ledger_free(struct ledger *ledger)
{
    ledger->role_changed = NULL;
    ledger->group_changed = NULL;
    groups_clear(ledger);
    FOR_EACH (client, ledger->clients)
        client_free(*client);
    ARRAY_FREE(ledger->clients);
    guid_map_free(&ledger->client_by_guid);
    guid_map_free(&ledger->client_by_alias);
    *ledger = (struct ledger){0};
}

struct client *ledger_find_client(const struct ledger *ledger, uint64_t port_guid)
{
    uint32_t index = guid_map_get(&ledger->client_by_guid, port_guid);
    return index == NONE ? NULL : ledger->clients.at[index];
}

struct client *ledger_alias_owner(const struct ledger *ledger, uint64_t alias)
{
    uint32_t index = guid_map_get(&ledger->client_by_alias, alias);
    return index == NONE ? NULL : ledger->clients.at[index];
}

struct client *ledger_client(struct ledger *ledger, uint64_t port_guid)
{
    struct client *client = ledger_find_client(ledger, port_guid);
    if (client)
        return client;
    client = NEW(struct client);
    client->guid = port_guid;
    guid_map_put(&ledger->client_by_guid, port_guid, ledger->clients.count);
    ARRAY_PUSH(ledger->clients, client);
    return client;
}

static bool is_idle(const struct client *client)
{
    bool owes_write = !client->is_absent && (client->blocks_unwritten || client->blocks_in_flight);
    return !client->memberships.count && !client->groups_created && !client->services.count &&
           !client->subscriptions.count && !client->aliases.count && !owes_write &&
           !client->awaits_acknowledgement;
}

void ledger_drop_idle_clients(struct ledger *ledger)
{
    for (uint32_t index = ledger->clients.count; index-- > 0;) {
        struct client *client = ledger->clients.at[index];
        if (!is_idle(client))
            continue;
        struct client *last = ledger->clients.at[--ledger->clients.count];
        ledger->clients.at[index] = last;
        guid_map_put(&ledger->client_by_guid, last->guid, index);
        FOR_EACH (alias, last->aliases)
            if (*alias)
                guid_map_put(&ledger->client_by_alias, *alias, index);
        guid_map_remove(&ledger->client_by_guid, client->guid);
        client_free(client);
    }
}

void ledger_add_service(struct ledger *ledger, struct client *client, struct service service)
{
    ARRAY_PUSH(client->services, service);
    ledger->service_count++;
    ledger->revision++;
}

void ledger_remove_service(struct ledger *ledger, struct client *client, uint32_t index)
{
    client->services.at[index] = client->services.at[--client->services.count];
    ledger->service_count--;
    ledger->revision++;
}

void ledger_add_subscription(struct ledger *ledger, struct client *client,
                             struct subscription subscription)
{
    ARRAY_PUSH(client->subscriptions, subscription);
    ledger->subscription_count++;
    ledger->revision++;
}

void ledger_remove_subscription(struct ledger *ledger, struct client *client, uint32_t index)
{
    struct subscription *gap = &client->subscriptions.at[index];
    memmove(gap, gap + 1, (--client->subscriptions.count - index) * sizeof *gap);
    client->next_subscription -= index < client->next_subscription;
    ledger->subscription_count--;
    ledger->revision++;
}

void ledger_set_alias(struct ledger *ledger, struct client *client, unsigned index, uint64_t alias)
{
    uint64_t old = client_alias(client, index);
    if (old == alias)
        return;
    if (old) {
        guid_map_remove(&ledger->client_by_alias, old);
        groups_leave_all(ledger, client, old);
    }
    if (alias)
        guid_map_put(&ledger->client_by_alias, alias,
                     guid_map_get(&ledger->client_by_guid, client->guid));
    while (client->aliases.count <= index)
        ARRAY_PUSH(client->aliases, 0);
    client->aliases.at[index] = alias;
    while (client->aliases.count && !client->aliases.at[client->aliases.count - 1])
        client->aliases.count--;
    ledger->revision++;
}
