#include "fuzz/model/configuration.h"

#include "fuzz/model/message.h"
#include "fuzz/model/reach.h"
#include "fuzz/model/rules.h"

static size_t has(const struct node *object, const char *key)
{
    return node_get(object, key) != NULL;
}

static bool lacks_or_is(const struct node *object, const char *key, enum node_kind kind)
{
    return !has(object, key) || node_is(node_get(object, key), kind);
}

static bool is_blank(const char *text)
{
    return strspn(text, " \t\r\n") == strlen(text);
}

static bool is_word(const char *text)
{
    for (const char *at = text; *at; at++)
        if (*at < '!' || *at > '~')
            return false;
    return *text;
}

static bool is_place(const struct node *place, const char *key, size_t size)
{
    return is_word(node_text(place, key)) && node_is_integer(node_get(place, "port"), 1, 65535) &&
           place->size == size;
}

static bool is_folder(const struct node *folder)
{
    static const char *const own[] = {"tmp", "proc", "dev", "run", "input", "output"};
    const char *path = folder->text;

    if (*path != '/' || !path[1] || strstr(path, "//") || starts_with(path, "/proc/"))
        return false;
    for (const char *at = path; (at = strstr(at, "/.")); at++)
        if (strchr("/", at[at[2] == '.' ? 3 : 2]))
            return false;
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (starts_with(path + 1, own[i]) &&
            (same_word(path + 1 + strlen(own[i]), "") || same_word(path + 1 + strlen(own[i]), "/")))
            return false;
    return true;
}

static const char *find_tenant_flaw(const struct node *tenant)
{
    const char *name = node_text(tenant, "name");

    if (is_blank(name) || strlen(name) > 64 || is_blank(node_text(tenant, "token")) ||
        tenant->size != 2 + has(tenant, "policy") + has(tenant, "destinations") ||
        !lacks_or_is(tenant, "destinations", NODE_LIST))
        return "a tenant of the wrong form";
    for (const struct node *later = tenant->next; later; later = later->next)
        if (same_word(node_text(later, "name"), name))
            return "two tenants of one name";
    NODE_EACH (destination, node_get(tenant, "destinations"))
        if (!is_place(destination, "host", 2))
            return "a destination of the wrong form";
    if (has(tenant, "policy") && !rules_are_sound(node_get(tenant, "policy")))
        return "a rule that will not be honoured";
    return reach_find_slip(node_get(tenant, "policy")).place ? "a rule that can never match" : NULL;
}

static bool is_count(const struct node *value, int64_t most)
{
    return !value || node_is_integer(value, 1, most);
}

static bool is_retention(const struct node *retention)
{
    NODE_EACH (value, retention)
        if (!node_is(value, NODE_NULL) && !is_count(value, INT32_MAX))
            return false;
    return node_is(retention, NODE_OBJECT) && retention->size == has(retention, "outputSeconds") +
                                                                     has(retention, "outputMb") +
                                                                     has(retention, "auditMb");
}

static int64_t kept(const struct node *root, const char *key, int64_t otherwise, int64_t unit)
{
    const struct node *retention = node_get(root, "retention");

    return node_is(node_get(retention, key), NODE_NULL)
               ? -1
               : node_integer(retention, key, otherwise) * unit;
}

struct keeping configuration_keeping(const struct node *root)
{
    return (struct keeping){kept(root, "outputSeconds", 604800, 1000),
                            kept(root, "outputMb", 256, MIB), kept(root, "auditMb", 64, MIB)};
}

const char *configuration_find_flaw(const struct node *root)
{
    const struct node *tenants = node_get(root, "tenants");
    const struct node *store = node_get(root, "objectStore");
    const struct node *limits = node_get(root, "limits");

    if (node_integer(root, "format", 0) != 1 || !node_is(tenants, NODE_LIST) || !tenants->first ||
        !lacks_or_is(root, "readOnly", NODE_LIST) || (limits && !message_is_limits(limits)) ||
        !is_count(node_get(root, "concurrency"), 1024) || !is_count(node_get(root, "queue"), 65536))
        return "a setting of the wrong form";
    if (has(root, "retention") && !is_retention(node_get(root, "retention")))
        return "a retention of the wrong form";
    if (store && !(is_place(store, "address", 3) && is_word(node_text(store, "credential"))))
        return "an object store of the wrong form";
    NODE_EACH (folder, node_get(root, "readOnly"))
        if (!is_folder(folder))
            return "a folder that is unclear, or each job's own";
    NODE_EACH (tenant, tenants)
        if (find_tenant_flaw(tenant))
            return find_tenant_flaw(tenant);
    return NULL;
}

bool configuration_must_load(const struct node *root)
{
    return !configuration_find_flaw(root) &&
           root->size == 2 + has(root, "readOnly") + has(root, "limits") + has(root, "queue") +
                             has(root, "concurrency") + has(root, "objectStore") +
                             has(root, "retention");
}
