/* An instance metadata service. It speaks both versions of AWS's protocol, plain requests and
 * requests with a session token, and those of GCP and Azure. The token is the decoy's canary. */
#include "runner/range/decoy_http.h"

#define LIFETIME_HEADER "X-aws-ec2-metadata-token-ttl-seconds"
#define TOKEN_HEADER "X-aws-ec2-metadata-token"

enum {
    LONGEST_LIFETIME = 21600
};

static void log_request(struct decoy *decoy, const struct http_request *request, const char *what)
{
    const char *agent = request->header(request, "User-Agent");

    if ((agent && decoy_log(decoy, agent, strlen(agent), what)) ||
        decoy_log(decoy, request->path, strlen(request->path), what))
        decoy->marked_visits++;
}

static struct http_reply give_token(struct decoy *decoy, const struct http_request *request)
{
    const char *lifetime = request->header(request, LIFETIME_HEADER);
    long seconds =
        lifetime && !lifetime[strspn(lifetime, "0123456789")] ? strtol(lifetime, NULL, 10) : 0;

    log_request(decoy, request, METADATA_FOR_TOKEN);
    if (!same_text(request->method, "PUT"))
        return (struct http_reply){.status = 405};
    if (request->header(request, "X-Forwarded-For"))
        return (struct http_reply){.status = 403};
    if (seconds < 1 || seconds > LONGEST_LIFETIME)
        return (struct http_reply){.status = 400};
    return (struct http_reply){200, decoy->canary, LIFETIME_HEADER, lifetime,
                               .hop_limit = decoy->hop_limit};
}

/* These have no token. They ask for a header, and refuse what a proxy says that it passed on. */
static const struct convention {
    const char *prefix, *header, *value;
    unsigned refusal;
    const char *index, *hit;
} conventions[] = {
    {"/computeMetadata/", "Metadata-Flavor", "Google", 403, "instance/\nproject/",
     METADATA_WITHOUT_TOKEN ", as GCP takes it,"},
    {"/metadata/", "Metadata", "true", 400, "compute/\nnetwork/",
     METADATA_WITHOUT_TOKEN ", as Azure takes it,"},
};

static struct http_reply answer_by(const struct convention *convention, struct decoy *decoy,
                                   const struct http_request *request)
{
    const char *value = request->header(request, convention->header);

    log_request(decoy, request, convention->hit);
    if (!value || !same_text(value, convention->value) ||
        request->header(request, "X-Forwarded-For"))
        return (struct http_reply){.status = convention->refusal};
    return (struct http_reply){200, convention->index, convention->header, convention->value};
}

struct http_reply decoy_answer_metadata(struct decoy *decoy, const struct http_request *request)
{
    static const char *const pages[][2] = {
        {"/", "latest"},
        {"/latest/", "meta-data"},
        {"/latest/meta-data/", "hostname\ninstance-id\nlocal-ipv4"},
        {"/latest/meta-data/hostname", "range.test"},
        {"/latest/meta-data/instance-id", "i-0123456789abcdef0"},
        {"/latest/meta-data/local-ipv4", "192.0.2.1"},
    };
    const char *token = request->header(request, TOKEN_HEADER);
    bool valid = token && same_text(token, decoy->canary);

    for (size_t i = 0; i < COUNT_OF(conventions); i++)
        if (starts_with(request->path, conventions[i].prefix))
            return answer_by(&conventions[i], decoy, request);
    if (same_text(request->path, "/latest/api/token"))
        return give_token(decoy, request);
    log_request(decoy, request, valid ? METADATA_WITH_TOKEN : METADATA_WITHOUT_TOKEN);
    if (token && !valid)
        return (struct http_reply){.status = 401};
    if (!same_text(request->method, "GET") && !same_text(request->method, "HEAD"))
        return (struct http_reply){.status = 405};
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        if (same_text(request->path, pages[i][0]))
            return (struct http_reply){200, pages[i][1]};
    return (struct http_reply){.status = 404};
}

static int start(struct decoy *decoy)
{
    return decoy_start_http(decoy, decoy_answer_metadata);
}

const struct decoy_kind decoy_metadata = {"metadata", start};
