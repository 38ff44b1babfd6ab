// A qemu plugin for arm.py. At exit it logs the address of each translated
// block and the instructions executed in it. qemu installs no header, so the few
// functions of its plugin API that are needed are declared here.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

uint64_t qemu_plugin_tb_vaddr(const void *tb);
size_t qemu_plugin_tb_n_insns(const void *tb);
void qemu_plugin_outs(const char *text);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, void *));
void qemu_plugin_register_vcpu_tb_exec_cb(void *tb, void (*callback)(unsigned, void *), int flags, void *data);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*callback)(uint64_t, void *), void *data);

int qemu_plugin_version = 1; // That of qemu 6 to 8.

struct block {
  uint64_t address, length;
  _Atomic uint64_t runs;
  struct block *next;
};

static struct block *_Atomic blocks;

static void executed(unsigned cpu, void *block) { ((struct block *)block)->runs++; }

static void translated(uint64_t id, void *tb) {
  struct block *b = calloc(1, sizeof *b);
  b->address = qemu_plugin_tb_vaddr(tb);
  b->length = qemu_plugin_tb_n_insns(tb);
  b->next = __atomic_exchange_n(&blocks, b, __ATOMIC_SEQ_CST);
  qemu_plugin_register_vcpu_tb_exec_cb(tb, executed, 0, b);
}

static void exited(uint64_t id, void *data) {
  for (struct block *b = blocks; b; b = b->next) {
    char line[48];
    snprintf(line, sizeof line, "%" PRIu64 " %" PRIu64 "\n", b->address, b->length * b->runs);
    qemu_plugin_outs(line);
  }
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
  qemu_plugin_register_atexit_cb(id, exited, NULL);
  return 0;
}
