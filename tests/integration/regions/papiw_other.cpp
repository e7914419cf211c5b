// A second file that includes the header, and shares its state with the first.
#include <papiwrapper.h>

void stop_from_another_file() {
    PAPIW::STOP();
}
