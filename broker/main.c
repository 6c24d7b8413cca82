/* sandproof-broker: the service, with the real sandbox. */
#include "broker/server/broker.h"

int main(int argc, char **argv)
{
    return broker_main(argc, argv, sandbox_steps);
}
