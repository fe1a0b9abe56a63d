/* A stand-in for CUDA that reports one card and computes nothing. It is loaded by LD_PRELOAD.
 *
 * Paddle's own code for the GPU runs as usual. "Device" memory is ordinary memory, and a kernel
 * leaves it as it was.
 *
 *   The CUDA runtime     Paddle links it, mostly statically. So once Paddle's core is loaded, each
 *                        cuda* function is made to begin with a jump to this file.
 *   cuDNN, cuBLAS, ...   Paddle opens the image's real files, and asks dlsym for their functions.
 *                        It gets those of this file, except for versions, tensor descriptors and
 *                        batch norm. So the real cuDNN judges the arguments of batch norm.
 *
 * IDLE_CUDA_ANSWER names a file with the floats that the self-check is to read back from the card.
 *
 * It is linked without the C library, so that it takes the image's and not the compiler's.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SUCCESS = 0, CUDNN_EXECUTION_FAILED = 8, INVALID_DEVICE = 101 };
enum { DEVICE_TO_HOST = 2, PAGE = 4096, MAJOR = 7, MINOR = 0, THREADS = 1024, WARP = 32 };

typedef struct {
    const char *name;
    void *function;
} Replacement;

static int starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static void *look_up(const Replacement *table, const char *name) {
    while (table->name && strcmp(table->name, name) != 0) table++;
    return table->function;
}

/* ---- The runtime ---- */

static int do_nothing(void) { return SUCCESS; }
static int give_zero(int *value) { return *value = 0, SUCCESS; }
static int give_one(int *value) { return *value = 1, SUCCESS; }
static int give_version(int *version) { return *version = 10020, SUCCESS; }
static int give_handle(void **handle) { return *handle = calloc(16, PAGE), SUCCESS; }
static int set_device(int device) { return device == 0 ? SUCCESS : INVALID_DEVICE; }

/* The one card is number 0, and the first entry of the variable must name it. */
static int count_cards(int *count) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return *count = !visible || *visible == '0', SUCCESS;
}

static int give_attribute(int *value, int attribute) {
    switch (attribute) { /* the numbers of cudaDeviceAttr */
    case 10: *value = WARP; break;
    case 75: *value = MAJOR; break;
    case 76: *value = MINOR; break;
    default: *value = THREADS;
    }
    return SUCCESS;
}

/* Fills a cudaDeviceProp of CUDA 10, in which any count may be 1024. */
static int give_properties(int *fields) {
    for (int i = 0; i < 170; i++) fields[i] = THREADS;
    strcpy((char *)fields, "Stand-in");
    fields[77] = WARP, fields[90] = MAJOR, fields[91] = MINOR;
    return SUCCESS;
}

/* Fills a cudaFuncAttributes as far as the threads of a block and the kernel's architecture. */
static int give_kernel_attributes(int *fields) {
    memset(fields, 0, 12 * sizeof *fields);
    fields[6] = THREADS, fields[8] = fields[9] = 10 * MAJOR + MINOR;
    return SUCCESS;
}

static int give_memory_sizes(size_t *available, size_t *total) {
    return *available = *total = (size_t)16 << 30, SUCCESS;
}

/* Pages that are never written cost nothing, so nothing is ever freed. */
static int allocate(void **memory, size_t size) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    return *memory = mmap(NULL, size + PAGE, PROT_READ | PROT_WRITE, flags, -1, 0), SUCCESS;
}

static int fill(void *memory, int value, size_t size) { return memset(memory, value, size), SUCCESS; }

static void supply_answer(void *to, size_t size) {
    const char *answer = getenv("IDLE_CUDA_ANSWER");
    if (!answer || access("self-check.py", F_OK) != 0) return;
    int file = open(answer, O_RDONLY);
    if (lseek(file, 0, SEEK_END) == (off_t)size && pread(file, to, size, 0) < 0) abort();
    close(file);
}

static int copy(void *to, const void *from, size_t size, int direction) {
    memmove(to, from, size);
    if (direction == DEVICE_TO_HOST) supply_answer(to, size);
    return SUCCESS;
}

static int call_back(void *stream, void (*function)(void *, int, void *), void *data) {
    return function(stream, SUCCESS, data), SUCCESS;
}

static int call_host(void *stream, void (*function)(void *), void *data) {
    return function(data), SUCCESS;
}

static const Replacement RUNTIME[] = {
    {"cudaDeviceGetAttribute", give_attribute},
    {"cudaDriverGetVersion", give_version},
    {"cudaEventCreate", give_handle},
    {"cudaEventCreateWithFlags", give_handle},
    {"cudaFuncGetAttributes", give_kernel_attributes},
    {"cudaGetDevice", give_zero},
    {"cudaGetDeviceCount", count_cards},
    {"cudaGetDeviceProperties", give_properties},
    {"cudaHostAlloc", allocate},
    {"cudaLaunchHostFunc", call_host},
    {"cudaMalloc", allocate},
    {"cudaMallocHost", allocate},
    {"cudaMemGetInfo", give_memory_sizes},
    {"cudaMemcpy", copy},
    {"cudaMemcpyAsync", copy},
    {"cudaMemset", fill},
    {"cudaMemsetAsync", fill},
    {"cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", give_one},
    {"cudaRuntimeGetVersion", give_version},
    {"cudaSetDevice", set_device},
    {"cudaStreamAddCallback", call_back},
    {"cudaStreamCreate", give_handle},
    {"cudaStreamCreateWithFlags", give_handle},
    {"cudaStreamCreateWithPriority", give_handle},
    {NULL, do_nothing},
};

/* Overwrites the start of a function with `mov r11, target; jmp r11`. */
static void divert(uintptr_t function, void *target) {
    unsigned char jump[13] = {0x49, 0xbb, [10] = 0x41, 0xff, 0xe3};
    memcpy(jump + 2, &target, sizeof target);
    uintptr_t page = function - function % PAGE;
    mprotect((void *)page, function + sizeof jump - page, PROT_READ | PROT_WRITE | PROT_EXEC);
    memcpy((void *)function, jump, sizeof jump);
}

static void divert_symbols(const char *file, const Elf64_Shdr *table, const char *names, uintptr_t base) {
    const Elf64_Sym *symbol = (const void *)(file + table->sh_offset);
    for (size_t left = table->sh_size / sizeof *symbol; left; left--, symbol++) {
        const char *name = names + symbol->st_name;
        int is_defined = ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF;
        if (is_defined && starts_with(name, "cuda") && name[4] >= 'A' && name[4] <= 'Z')
            divert(base + symbol->st_value, look_up(RUNTIME, name));
    }
}

/* Diverts the runtime's functions in a loaded file, if it is one that can hold them. */
static int divert_runtime(struct dl_phdr_info *loaded, size_t size, void *data) {
    if (!strstr(loaded->dlpi_name, "/core_") && !strstr(loaded->dlpi_name, "/libcudart")) return 0;
    int descriptor = open(loaded->dlpi_name, O_RDONLY);
    size_t length = lseek(descriptor, 0, SEEK_END);
    char *file = mmap(NULL, length, PROT_READ, MAP_PRIVATE, descriptor, 0);
    const Elf64_Ehdr *header = (const void *)file;
    const Elf64_Shdr *sections = (const void *)(file + header->e_shoff);
    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++)
        if (table->sh_type == SHT_SYMTAB || table->sh_type == SHT_DYNSYM)
            divert_symbols(file, table, file + sections[table->sh_link].sh_offset, loaded->dlpi_addr);
    munmap(file, length);
    close(descriptor);
    return 0;
}

/* ---- The driver, which Paddle 2 opens as libcuda.so to ask about virtual memory ---- */

int cuDeviceGet(int *device) { return give_zero(device); }
int cuDeviceGetAttribute(int *value) { return give_zero(value); }

/* ---- The libraries ---- */

/* A cuDNN handle and the four descriptors of a convolution. */
#define CONVOLUTION void *handle, void *a, void *b, void *c, void *d

static int give_workspace(CONVOLUTION, int algorithm, size_t *size) { return *size = 0, SUCCESS; }

static int give_algorithm(CONVOLUTION, int preference, size_t limit, int *algorithm) {
    return give_one(algorithm);
}

static int give_algorithms(CONVOLUTION, int wanted, int *count, int *results) {
    memset(results, 0, 48); /* one cudnnConvolution*AlgoPerf_t, which starts with its algorithm */
    return give_one(count), give_one(results);
}

/* The arguments of cudnnBatchNormalizationForwardTraining. */
typedef int BatchNorm(void *, int, void *, void *, void *, void *, void *, void *, void *, void *,
                      void *, double, void *, void *, double, void *, void *);
static BatchNorm *real_batch_norm;

/* cuDNN checks its arguments first. It fails to execute only once it has accepted them. */
static int batch_norm(void *handle, int mode, void *alpha, void *beta, void *x_descriptor, void *x,
                      void *y_descriptor, void *y, void *descriptor, void *scale, void *bias,
                      double average_factor, void *mean, void *variance, double epsilon,
                      void *saved_mean, void *saved_variance) {
    int status = real_batch_norm(handle, mode, alpha, beta, x_descriptor, x, y_descriptor, y,
                                 descriptor, scale, bias, average_factor, mean, variance, epsilon,
                                 saved_mean, saved_variance);
    return status == CUDNN_EXECUTION_FAILED ? SUCCESS : status;
}

/* The function to give in place of `real`. Those that need no card stay as they are. */
static void *library_function(const char *name, void *real) {
    if (strcmp(name, "cudnnBatchNormalizationForwardTraining") == 0)
        return real_batch_norm = real, batch_norm;
    if (strstr(name, "GetVersion") || strstr(name, "ErrorString")) return real;
    if (strstr(name, "Tensor") && strstr(name, "Descriptor")) return real;
    if (strstr(name, "Create")) return give_handle;
    if (!starts_with(name, "cudnnGetConvolution")) return do_nothing;
    if (strstr(name, "WorkspaceSize")) return give_workspace;
    if (strstr(name, "Algorithm_v7")) return give_algorithms;
    return strstr(name, "Algorithm") ? (void *)give_algorithm : do_nothing;
}

void *dlsym(void *library, const char *name) {
    static void *(*real_dlsym)(void *, const char *);
    if (!real_dlsym) real_dlsym = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    void *real = real_dlsym(library, name);
    if (!real) return NULL;
    if (starts_with(name, "PyInit_core_") || starts_with(name, "PyInit_libpaddle"))
        dl_iterate_phdr(divert_runtime, NULL);
    static const char *const prefixes[] = {"cudnn", "cublas", "curand", "cusolver", "cusparse", NULL};
    for (const char *const *prefix = prefixes; *prefix; prefix++)
        if (starts_with(name, *prefix)) return library_function(name, real);
    return real;
}
