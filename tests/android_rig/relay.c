/* Every stand-in command is this program. It hands its arguments to the test process and prints what comes back.
   It is in C because a test starts thousands. */
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

int main(int count, char **arguments) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  struct sockaddr_un address = {AF_UNIX, "/rig/commands"};
  int link = socket(AF_UNIX, SOCK_STREAM, 0), passed = link;
  if (connect(link, (struct sockaddr *)&address, sizeof address)) return 125;

  /* scrcpy's socket must be made here, in the phone's network namespace. */
  for (int i = 1; i < count; i++)
    if (!strcmp(arguments[0], "app_process") && !strncmp(arguments[i], "scid=", 5)) {
      address.sun_path[0] = 0;
      int length = snprintf(address.sun_path + 1, 100, "scrcpy_%s", arguments[i] + 5);
      passed = socket(AF_UNIX, SOCK_STREAM, 0);
      if (bind(passed, (struct sockaddr *)&address, offsetof(struct sockaddr_un, sun_path) + 1 + length)) return 125;
      listen(passed, 2);
    }
  char room[CMSG_SPACE(sizeof passed)] __attribute__((aligned(8))) = {0};
  struct iovec one_byte = {"", 1};
  struct msghdr message = {.msg_iov = &one_byte, .msg_iovlen = 1};
  if (passed != link) {
    message.msg_control = room, message.msg_controllen = sizeof room;
    *CMSG_FIRSTHDR(&message) = (struct cmsghdr){CMSG_LEN(sizeof passed), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message)), &passed, sizeof passed);
  }
  sendmsg(link, &message, 0);

  FILE *out = fdopen(link, "w"), *in = fdopen(dup(link), "r");
  fprintf(out, "%ld.%09ld%c%s", now.tv_sec, now.tv_nsec, 0, getenv("CLASSPATH") ?: "");
  for (int i = 0; i < count; i++) fprintf(out, "%c%s", 0, arguments[i]);
  fflush(out);
  shutdown(link, SHUT_WR);

  int header[2]; /* a file descriptor and a length, or 0 and the exit status */
  while (fread(header, sizeof header, 1, in)) {
    if (!header[0]) return header[1];
    char *data = malloc(header[1]);
    FILE *to = header[0] == 1 ? stdout : stderr;
    fwrite(data, 1, fread(data, 1, header[1], in), to);
    fflush(to);
    free(data);
  }
  return 125;
}
