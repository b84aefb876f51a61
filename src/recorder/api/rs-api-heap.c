#include "recorder/api/rs-api-markers.h"
