#include "model/markers/rs-network.h"

#include <glib/gi18n.h>

/* Each time that a request may give, with the phase that begins at it. */
static const struct
{
  const char *key;
  RsNetworkPhaseKind kind;
} milestones[RS_NETWORK_MAX_PHASES - 1] = {
  { "domainLookupStart", RS_NETWORK_DNS },     { "domainLookupEnd", RS_NETWORK_QUEUED },
  { "connectStart", RS_NETWORK_CONNECT },      { "tcpConnectEnd", RS_NETWORK_CONNECT },
  { "secureConnectionStart", RS_NETWORK_TLS }, { "connectEnd", RS_NETWORK_QUEUED },
  { "requestStart", RS_NETWORK_REQUEST },      { "responseStart", RS_NETWORK_RESPONSE },
  { "responseEnd", RS_NETWORK_DELIVERY },
};

static void
add_phase (RsNetworkPhase *phases, guint *n_phases, RsNetworkPhaseKind kind, RsRange range)
{
  if (*n_phases > 0 && (phases[*n_phases - 1].kind == kind || range.start_ns == range.end_ns))
    phases[*n_phases - 1].range.end_ns = range.end_ns;
  else
    phases[(*n_phases)++] = (RsNetworkPhase){ kind, range };
}

guint
rs_network_get_phases (const RsProfile *profile, RsMarkerRef marker,
                       RsNetworkPhase phases[RS_NETWORK_MAX_PHASES])
{
  RsRange rest = rs_marker_get_range (profile, marker);
  RsNetworkPhaseKind kind = RS_NETWORK_UNKNOWN;
  guint n_phases = 0;

  for (guint i = 0; i < G_N_ELEMENTS (milestones); i++)
    {
      gint64 time_ns = rs_time_from_ms (rs_marker_get_number (profile, marker, milestones[i].key));

      if (time_ns == RS_NO_TIME)
        continue;
      /* A connection that is used again was made before the request began. */
      time_ns = CLAMP (time_ns, rest.start_ns, rest.end_ns);
      if (time_ns > rest.start_ns)
        add_phase (phases, &n_phases, kind == RS_NETWORK_UNKNOWN ? RS_NETWORK_QUEUED : kind,
                   (RsRange){ rest.start_ns, time_ns });
      rest.start_ns = time_ns;
      kind = milestones[i].kind;
    }
  add_phase (phases, &n_phases, kind, rest);
  return n_phases;
}

gboolean
rs_network_is_milestone (const char *key)
{
  for (guint i = 0; i < G_N_ELEMENTS (milestones); i++)
    if (g_str_equal (key, milestones[i].key))
      return TRUE;
  return FALSE;
}

const char *
rs_network_phase_get_label (RsNetworkPhaseKind kind)
{
  static const char *const labels[] = {
    [RS_NETWORK_QUEUED] = N_ ("Queued"),
    [RS_NETWORK_DNS] = N_ ("DNS lookup"),
    [RS_NETWORK_CONNECT] = N_ ("Connecting"),
    [RS_NETWORK_TLS] = N_ ("TLS handshake"),
    [RS_NETWORK_REQUEST] = N_ ("Awaiting response"),
    [RS_NETWORK_RESPONSE] = N_ ("Receiving"),
    [RS_NETWORK_DELIVERY] = N_ ("Awaiting thread"),
    [RS_NETWORK_UNKNOWN] = N_ ("No timing"),
  };

  return _ (labels[kind]);
}
