/* The configurations that a dialogue can restart the broker with. One tenant's name is the start of
 * another's, and the policies use every element, so that sloppy matching shows. */
#include "fuzz/world/world.h"

#define ALICE                                                                                      \
    "{'name':'alice','token':'" ANSWER_SECRET "-alice',"                                           \
    "'destinations':[{'host':'api.example','port':443},{'host':'192.0.2.7','port':5432}],"         \
    "'policy':{'Statement':["                                                                      \
    "{'Effect':'Allow','Action':'s3:*Object','Resource':'arn:aws:s3:::data/alice/*'},"             \
    "{'Effect':'Deny','Action':'s3:*','Resource':'arn:aws:s3:::data/alice/private*'},"             \
    "{'Effect':'Allow','Action':['s3:ListBucket'],'Resource':['arn:aws:s3:::data']}]}}"
#define BOB                                                                                        \
    "{'name':'bob','token':'" ANSWER_SECRET "-bob','policy':{'Statement':"                         \
    "{'Effect':'Allow','NotAction':'s3:Delete*','NotResource':'arn:aws:s3:::data/al?ce/*'}}}"
#define ALI "{'name':'ali','token':'" ANSWER_SECRET "-ali'}"

static const char *const texts[WORLD_SETTINGS] = {
    "{'format':1,'concurrency':2,'queue':2,'limits':{'outputKb':1},"
    "'retention':{'outputSeconds':60,'outputMb':null},"
    "'objectStore':{'address':'192.0.2.9','port':9000,'credential':'" ANSWER_SECRET "-store'},"
    "'tenants':[" ALICE "," BOB "," ALI "]}",

    "{'format':1,'concurrency':1,'queue':1,'limits':{'memoryMb':64,'outputKb':1},"
    "'tenants':[" ALI "," ALICE "]}",

    "{'format':1,'concurrency':4,'queue':5,'limits':{'wallMs':null,'outputKb':null},"
    "'retention':{'outputSeconds':null,'outputMb':3},"
    "'objectStore':{'address':'2001:db8::9','port':80,'credential':'" ANSWER_SECRET "-store'},"
    "'tenants':[" BOB "," ALICE "," ALI "]}",
};

POOL_DEFINE(pool, 64 << 10);

void settings_load(struct setting settings[WORLD_SETTINGS])
{
    for (size_t i = 0; i < WORLD_SETTINGS; i++) {
        size_t size = strlen(texts[i]);
        char *text = pool_copy(&pool, texts[i], size);
        struct problem problem;

        for (char *quote = text; (quote = strchr(quote, '\''));)
            *quote = '"';
        settings[i].model = node_parse(&pool, text, size, NULL);
        if (config_parse(&settings[i].config, text, size, &problem) < 0)
            oracle_fail(ORACLE_MODEL, "a valid configuration was refused: %s", problem.text);
    }
}

const struct node *settings_find_tenant(const struct setting *setting, const char *name)
{
    NODE_EACH (tenant, node_get(setting->model, "tenants"))
        if (same_word(node_text(tenant, "name"), name))
            return tenant;
    return NULL;
}
