#include "collector/events/rs-event-heap.h"
