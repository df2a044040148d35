// Linked into the static command. To look up a host, glibc would load the modules that /etc/nsswitch.conf
// names. Those belong to the system's own glibc, and can crash a program that holds another. So use only
// the two that are built in: /etc/hosts and DNS.
#include <nss.h>

__attribute__((constructor)) static void look_up_hosts_without_modules(void) {
  __nss_configure_lookup("hosts", "files dns");
}
