// Programs that are compiled for gfx7 and for the host, whose results are the expected ones.
// A lane gets four random words a, b, c and d. UNIFORM(n) is a word that the wave shares.
#pragma OPENCL FP_CONTRACT OFF
#define VECTOR(type, n) typedef type type##n __attribute__((ext_vector_type(n)))
typedef unsigned char uchar;
typedef unsigned uint;
typedef unsigned long ulong;
VECTOR(uchar, 4); VECTOR(short, 2); VECTOR(uint, 4); VECTOR(uint, 16);

#ifdef __AMDGCN__
typedef uint4 Buffer;
uint load(Buffer, uint, uint, uint) __asm("llvm.amdgcn.raw.buffer.load.i32");
uint load_scalar(Buffer, uint, uint) __asm("llvm.amdgcn.s.buffer.load.i32");
void store(uint, Buffer, uint, uint, uint) __asm("llvm.amdgcn.raw.buffer.store.i32");
#define IN(n) load(in, 4 * (n), 0, 0)
#define UNIFORM(n) load_scalar(in, 4 * (n), 0)
#define OUT(n, word) store(word, out, 4 * (4 * lane + (n)), 0, 0)
#else
typedef global uint *Buffer;
#define IN(n) in[n]
#define UNIFORM(n) in[n]
#define OUT(n, word) out[4 * lane + (n)] = (word)
#endif
#define AS(type, value) __builtin_astype(value, type)
#define WIDE(low, high) ((ulong)(high) << 32 | (low))
#define OUT_WIDE(n, value) { ulong wide = (value); OUT(n, wide); OUT(n + 1, wide >> 32); }
#define TIMES_10(step, n) \
    step(n##0) step(n##1) step(n##2) step(n##3) step(n##4) step(n##5) step(n##6) step(n##7) \
    step(n##8) step(n##9)
#define TIMES_40(step) TIMES_10(step, 1) TIMES_10(step, 2) TIMES_10(step, 3) TIMES_10(step, 4)
#define TIMES_120(step) TIMES_40(step) TIMES_10(step, 5) TIMES_10(step, 6) TIMES_10(step, 7) \
    TIMES_10(step, 8) TIMES_10(step, 9) TIMES_10(step, 10) TIMES_10(step, 11) TIMES_10(step, 12)

static constant uint digits[16] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 333333};
static constant uchar small_digits[11] = {200, 7, 1, 8, 2, 8, 1, 8, 2, 8, 45};

static __attribute__((noinline)) uint inner(uint a, uint b) {
    for (b &= 0xff; b & 1; b >>= 1) a = a * 5 + 1;
    return a ^ b;
}

static __attribute__((noinline)) uint outer(uint a, uint b) { return inner(a, b) + inner(b, a); }

void entry(Buffer in, Buffer out, global uint *words, uint lane) {
    uint a = IN(4 * lane), b = IN(4 * lane + 1), c = IN(4 * lane + 2), d = IN(4 * lane + 3);
#if defined(loop_with_exits)
    uint n = (a & 63) + 1, steps = 0, peak = 0;
    while (n != 1) {
        if (n & 1) {
            n = 3 * n + 1;
            if (n > 200) break;
        } else {
            n >>= 1;
            if (steps % 7 == 3) { steps++; continue; }
        }
        steps++;
        peak = peak > n ? peak : n;
    }
    OUT(0, steps); OUT(1, peak);
#elif defined(switch_in_loop)
    for (uint i = 0; i < (c & 7); i++) {
        switch (a >> 3 * i & 7) {
        case 0: b += 3; break;
        case 1: b ^= c;
        case 2: b *= 5; break;
        case 3: continue;
        case 5: if (b & 1) { OUT(1, b); return; } break;
        default: b -= d;
        }
        b++;
    }
    OUT(0, b);
#elif defined(loop_with_two_entries)
    uint n = b & 15;
    if (c & 1) goto second;
first:
    a = a * 3 + 1;
    if (n-- == 0) goto end;
second:
    a ^= a >> 5;
    if (!(a & 4)) goto first;
    if (n-- != 0) goto second;
end:
    OUT(0, a);
#elif defined(divide)
    uint by = b >> (c & 31) | 2;
    OUT(0, a / by); OUT(1, a % by); OUT(2, (int)a / (int)by); OUT(3, (int)a % -13);
#elif defined(divide_wide)
    ulong by = WIDE(c, d) >> (a & 63) | 2;
    OUT_WIDE(0, WIDE(a, b) % by); OUT_WIDE(2, (long)WIDE(a, b) / (long)by);
#elif defined(wide_integers)
    ulong x = WIDE(a, b), y = WIDE(UNIFORM(0), UNIFORM(1));
    OUT_WIDE(0, x * y + (x >> (c & 63)) - (y << (UNIFORM(2) & 63)) + ((long)x >> (d & 63)));
    OUT(2, __builtin_popcountl(x) + 256 * __builtin_clzl(x >> (c & 63) | 1));
    OUT(3, (x + y < x) + 2 * ((long)x < (long)y) + __builtin_bitreverse64(y) * 4);
#elif defined(doubles)
    double x = (int)a / 65536.0, y = (b | 1) / 1e5;
    OUT_WIDE(0, AS(ulong, x / y + __builtin_sqrt(y)));
    OUT_WIDE(2, (long)(__builtin_floor(x) * __builtin_rint(y) + __builtin_fma(x, y, 0.3)));
#elif defined(floats)
    float x = (int)a / 65536.0f, y = (long)WIDE(b, c) >> (d & 31);
    OUT(0, AS(uint, x / y)); OUT(1, AS(uint, __builtin_sqrtf(__builtin_fabsf(x))));
    OUT(2, AS(uint, __builtin_roundf(x))); OUT(3, __builtin_isnormal(AS(float, d & 0x80ffffff)));
#elif defined(bytes_and_halves)
    uchar4 x = AS(uchar4, a), y = AS(uchar4, b);
    OUT(0, AS(uint, x + y * x.wzyx)); OUT(1, AS(uint, x > y ? x - y : y - x));
    OUT(2, AS(uint, AS(short2, c) * AS(short2, d) >> (short)3)); OUT(3, __builtin_bswap32(a));
#elif defined(scratch_array)
    short array[70];
    for (int i = 0; i < 70; i++) array[i] = a * i >> 9;
    for (uint i = 0; i < (c & 7); i++) array[(uint)array[i] % 70] += i;
    OUT(0, array[d % 70]); OUT(1, array[3]);
#elif defined(relative_moves)
    uint16 vector = (uint16)(a, b, c, d, a + 1, b + 2, c + 3, d + 4, a * b, b * c, 1, 2, 3, 4, 5, 6);
    for (int i = 0; i < 4; i++) vector[UNIFORM(i) & 15] += 3 * vector[UNIFORM(i + 4) & 15];
    vector[a & 15] = d;
    OUT(0, vector[UNIFORM(9) & 15]); OUT(1, vector[c & 15]);
#elif defined(constants_behind_code)
    OUT(0, digits[a & 15]); OUT(1, digits[UNIFORM(0) & 15]); OUT(2, small_digits[b % 11]);
#elif defined(pointers)
    global uint *row = words + 4 * lane;
    uint sum = words[UNIFORM(0) & 63];
    for (uint i = 0; i < (a & 3); i++) sum += row[i] * i;
    OUT(0, sum); OUT(1, ((global uchar *)row)[b & 15]); OUT(2, ((global short *)row)[c & 7]);
#elif defined(calls)
    uint result = c & 1 ? inner(a, b) : d;
    for (uint i = 0; i < (d & 3); i++) result = outer(result, i);
    OUT(0, result);
#elif defined(spills_to_lanes)
#define KEEP(n) uint kept##n = UNIFORM(n);
#define MIX(n) a = a * 33 + kept##n;
    TIMES_120(KEEP)
    for (uint i = 0; i < (b & 3); i++) { TIMES_120(MIX) }
    OUT(0, a);
#elif defined(spills_to_scratch)
#define KEEP(n) uint kept##n = IN(lane + n);
#define MIX(n) a ^= kept##n = kept##n * a + n;
    TIMES_40(KEEP)
    for (uint i = 0; i < (b & 3); i++) { TIMES_40(MIX) }
    OUT(0, a);
#endif
}
