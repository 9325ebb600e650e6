"""The numbers of the SPIR-V opcodes and enumerants that are used here."""

import struct


class Word(int):
    """An operand that is not an id, and how a listing shows it."""

    text: str

    def __new__(cls, number: int, text: str | None = None) -> "Word":
        word = super().__new__(cls, number)
        word.text = str(number) if text is None else text
        return word


def _numbered(text: str) -> dict[str, int]:
    """Names count on from the number before them."""
    numbers, number = {}, 0
    for token in text.split():
        if token.isdigit():
            number = int(token)
        else:
            numbers[token] = number
            number += 1
    return numbers


def _enumerants(text: str) -> dict[str, Word]:
    return {name: Word(number, name) for name, number in _numbered(text).items()}


def string(text: str) -> list[Word]:
    data = text.encode() + bytes(4 - len(text.encode()) % 4)
    first, *rest = struct.unpack(f"<{len(data) // 4}I", data)
    return [Word(first, f'"{text}"'), *[Word(word, "") for word in rest]]


PLAIN = _numbered("""
    5 Name 10 Extension 14 MemoryModel EntryPoint ExecutionMode Capability 56 FunctionEnd 62 Store
    71 Decorate MemberDecorate 99 ImageWrite 218 EmitVertex EndPrimitive EmitStreamVertex
    EndStreamPrimitive 224 ControlBarrier MemoryBarrier 246 LoopMerge SelectionMerge 249 Branch
    BranchConditional Switch 253 Return ReturnValue 5380 DemoteToHelperInvocation
""")
"""Opcodes without a result."""
UNTYPED = _numbered("""
    11 ExtInstImport 19 TypeVoid TypeBool TypeInt TypeFloat TypeVector 25 TypeImage
    27 TypeSampledImage TypeArray TypeRuntimeArray TypeStruct 32 TypePointer TypeFunction 248 Label
""")
TYPED = _numbered("""
    12 ExtInst 41 ConstantTrue ConstantFalse Constant ConstantComposite 46 ConstantNull 54 Function
    FunctionParameter 57 FunctionCall 59 Variable ImageTexelPointer Load 65 AccessChain
    80 CompositeConstruct CompositeExtract 87 ImageSampleImplicitLod ImageSampleExplicitLod
    ImageSampleDrefImplicitLod ImageSampleDrefExplicitLod 95 ImageFetch ImageGather ImageDrefGather
    ImageRead 100 Image 103 ImageQuerySizeLod ImageQuerySize ImageQueryLod ImageQueryLevels
    ImageQuerySamples 109 ConvertFToU ConvertFToS ConvertSToF ConvertUToF 115 FConvert 124 Bitcast
    126 SNegate FNegate IAdd FAdd ISub FSub IMul FMul UDiv SDiv FDiv 151 UMulExtended SMulExtended
    156 IsNan IsInf 164 LogicalEqual LogicalNotEqual LogicalOr LogicalAnd LogicalNot Select IEqual
    INotEqual UGreaterThan SGreaterThan UGreaterThanEqual SGreaterThanEqual ULessThan SLessThan
    ULessThanEqual SLessThanEqual FOrdEqual 183 FUnordNotEqual FOrdLessThan 186 FOrdGreaterThan
    188 FOrdLessThanEqual 190 FOrdGreaterThanEqual 194 ShiftRightLogical ShiftRightArithmetic
    ShiftLeftLogical BitwiseOr BitwiseXor BitwiseAnd Not BitFieldInsert BitFieldSExtract
    BitFieldUExtract BitReverse BitCount 210 DPdxFine DPdyFine 213 DPdxCoarse DPdyCoarse
    229 AtomicExchange AtomicCompareExchange 234 AtomicIAdd 236 AtomicSMin AtomicUMin AtomicSMax
    AtomicUMax AtomicAnd AtomicOr AtomicXor 334 GroupNonUniformAll GroupNonUniformAny
    337 GroupNonUniformBroadcast GroupNonUniformBroadcastFirst GroupNonUniformBallot
    345 GroupNonUniformShuffle 365 GroupNonUniformQuadBroadcast
""")
OPCODES = PLAIN | UNTYPED | TYPED

EXTENDED = _enumerants("""
    2 RoundEven Trunc FAbs SAbs 8 Floor Ceil 13 Sin Cos 29 Exp2 Log2 Sqrt InverseSqrt 38 UMin SMin
    41 UMax SMax 44 UClamp SClamp 50 Fma 53 Ldexp 58 PackHalf2x16 62 UnpackHalf2x16 73 FindILsb
    FindSMsb FindUMsb InterpolateAtCentroid InterpolateAtSample InterpolateAtOffset NMin NMax NClamp
""")
"""GLSL.std.450."""
CAPABILITIES = _enumerants("""
    1 Shader Geometry Tessellation 9 Float16 Float64 Int64 Int64Atomics 23 TessellationPointSize
    GeometryPointSize ImageGatherExtended 27 StorageImageMultisample 32 ClipDistance CullDistance
    35 SampleRateShading 43 Sampled1D Image1D SampledCubeArray SampledBuffer ImageBuffer
    ImageMSArray StorageImageExtendedFormats ImageQuery DerivativeControl InterpolationFunction
    54 GeometryStreams 57 MultiViewport 61 GroupNonUniform GroupNonUniformVote
    64 GroupNonUniformBallot GroupNonUniformShuffle 68 GroupNonUniformQuad ShaderLayer
    ShaderViewportIndex 4466 SignedZeroInfNanPreserve 5013 StencilExportEXT
    5379 DemoteToHelperInvocation
""")
MODELS = _enumerants(
    "Vertex TessellationControl TessellationEvaluation Geometry Fragment GLCompute"
)
MODES = _enumerants("""
    Invocations SpacingEqual SpacingFractionalEven SpacingFractionalOdd VertexOrderCw VertexOrderCcw
    7 OriginUpperLeft 9 EarlyFragmentTests PointMode
    12 DepthReplacing 17 LocalSize 19 InputPoints InputLines InputLinesAdjacency Triangles
    InputTrianglesAdjacency Quads Isolines OutputVertices OutputPoints OutputLineStrip
    OutputTriangleStrip 4461 SignedZeroInfNanPreserve 5027 StencilRefReplacingEXT
""")
CLASSES = _enumerants(
    "UniformConstant Input Uniform Output Workgroup 6 Private Function 11 Image StorageBuffer"
)
DECORATIONS = _enumerants("""
    2 Block 6 ArrayStride 11 BuiltIn 13 NoPerspective Flat Patch 20 Aliased 23 Coherent
    NonWritable 30 Location 33 Binding DescriptorSet Offset 42 NoContraction
""")
BUILTINS = _enumerants("""
    Position PointSize 3 ClipDistance CullDistance 7 PrimitiveId InvocationId Layer ViewportIndex
    TessLevelOuter TessLevelInner TessCoord PatchVertices FragCoord PointCoord FrontFacing SampleId
    SamplePosition SampleMask 22 FragDepth HelperInvocation NumWorkgroups 26 WorkgroupId
    LocalInvocationId 29 LocalInvocationIndex 41 SubgroupLocalInvocationId VertexIndex
    InstanceIndex 5014 FragStencilRefEXT
""")
DIMENSIONS = _enumerants("1D 2D 3D Cube 5 Buffer")
FORMATS = _enumerants("""
    Unknown Rgba32f Rgba16f R32f Rgba8 Rgba8Snorm Rg32f Rg16f R11fG11fB10f R16f Rgba16 Rgb10A2 Rg16
    Rg8 R16 R8 Rgba16Snorm Rg16Snorm Rg8Snorm R16Snorm R8Snorm Rgba32i Rgba16i Rgba8i R32i Rg32i
    Rg16i Rg8i R16i R8i Rgba32ui Rgba16ui Rgba8ui R32ui Rgb10a2ui Rg32ui Rg16ui Rg8ui R16ui R8ui
""")
IMAGE_OPERANDS = _numbered("1 Bias Lod 4 Grad 8 ConstOffset 16 Offset 64 Sample")
NONE = Word(0, "None")
