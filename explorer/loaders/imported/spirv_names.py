"""SPIR-V's numbers and their names, for what graphics and compute shaders use."""


def _numbered(text: str) -> dict[int, str]:
    """Names count upward from the number before them, and a dash skips one."""
    names, number = {}, 0
    for word in text.split():
        if word.isdecimal():
            number = int(word)
            continue
        if word != "-":
            names[number] = word
        number += 1
    return names


OPCODES = _numbered("""
    0 Nop Undef SourceContinued Source SourceExtension Name MemberName String Line -
    Extension ExtInstImport ExtInst - MemoryModel EntryPoint ExecutionMode Capability -
    TypeVoid TypeBool TypeInt TypeFloat TypeVector TypeMatrix TypeImage TypeSampler
    TypeSampledImage TypeArray TypeRuntimeArray TypeStruct TypeOpaque TypePointer TypeFunction
    39 TypeForwardPointer - ConstantTrue ConstantFalse Constant ConstantComposite - ConstantNull -
    SpecConstantTrue SpecConstantFalse SpecConstant SpecConstantComposite SpecConstantOp -
    Function FunctionParameter FunctionEnd FunctionCall - Variable ImageTexelPointer Load Store
    CopyMemory CopyMemorySized AccessChain InBoundsAccessChain PtrAccessChain ArrayLength
    71 Decorate MemberDecorate DecorationGroup GroupDecorate GroupMemberDecorate -
    VectorExtractDynamic VectorInsertDynamic VectorShuffle CompositeConstruct CompositeExtract
    CompositeInsert CopyObject Transpose - SampledImage ImageSampleImplicitLod
    ImageSampleExplicitLod ImageSampleDrefImplicitLod ImageSampleDrefExplicitLod
    ImageSampleProjImplicitLod ImageSampleProjExplicitLod ImageSampleProjDrefImplicitLod
    ImageSampleProjDrefExplicitLod ImageFetch ImageGather ImageDrefGather ImageRead ImageWrite Image
    103 ImageQuerySizeLod ImageQuerySize ImageQueryLod ImageQueryLevels ImageQuerySamples -
    ConvertFToU ConvertFToS ConvertSToF ConvertUToF UConvert SConvert FConvert QuantizeToF16
    ConvertPtrToU - - ConvertUToPtr
    124 Bitcast - SNegate FNegate IAdd FAdd ISub FSub IMul FMul UDiv SDiv FDiv UMod SRem SMod FRem
    FMod VectorTimesScalar MatrixTimesScalar VectorTimesMatrix MatrixTimesVector MatrixTimesMatrix
    OuterProduct Dot IAddCarry ISubBorrow UMulExtended SMulExtended - Any All IsNan IsInf
    164 LogicalEqual LogicalNotEqual LogicalOr LogicalAnd LogicalNot Select IEqual INotEqual
    UGreaterThan SGreaterThan UGreaterThanEqual SGreaterThanEqual ULessThan SLessThan ULessThanEqual
    SLessThanEqual FOrdEqual FUnordEqual FOrdNotEqual FUnordNotEqual FOrdLessThan FUnordLessThan
    FOrdGreaterThan FUnordGreaterThan FOrdLessThanEqual FUnordLessThanEqual FOrdGreaterThanEqual
    FUnordGreaterThanEqual - - ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical BitwiseOr
    BitwiseXor BitwiseAnd Not BitFieldInsert BitFieldSExtract BitFieldUExtract BitReverse BitCount -
    DPdx DPdy Fwidth DPdxFine DPdyFine FwidthFine DPdxCoarse DPdyCoarse FwidthCoarse - -
    EmitVertex EndPrimitive EmitStreamVertex EndStreamPrimitive - - ControlBarrier MemoryBarrier -
    AtomicLoad AtomicStore AtomicExchange AtomicCompareExchange - AtomicIIncrement AtomicIDecrement
    AtomicIAdd AtomicISub AtomicSMin AtomicUMin AtomicSMax AtomicUMax AtomicAnd AtomicOr AtomicXor
    245 Phi LoopMerge SelectionMerge Label Branch BranchConditional Switch Kill Return ReturnValue
    Unreachable
    305 ImageSparseSampleImplicitLod ImageSparseSampleExplicitLod ImageSparseSampleDrefImplicitLod
    ImageSparseSampleDrefExplicitLod
    313 ImageSparseFetch ImageSparseGather ImageSparseDrefGather ImageSparseTexelsResident NoLine
    320 ImageSparseRead
    330 ModuleProcessed ExecutionModeId DecorateId GroupNonUniformElect GroupNonUniformAll
    GroupNonUniformAny GroupNonUniformAllEqual GroupNonUniformBroadcast
    GroupNonUniformBroadcastFirst GroupNonUniformBallot GroupNonUniformInverseBallot
    GroupNonUniformBallotBitExtract GroupNonUniformBallotBitCount GroupNonUniformBallotFindLSB
    GroupNonUniformBallotFindMSB GroupNonUniformShuffle GroupNonUniformShuffleXor
    GroupNonUniformShuffleUp GroupNonUniformShuffleDown GroupNonUniformIAdd GroupNonUniformFAdd
    GroupNonUniformIMul GroupNonUniformFMul GroupNonUniformSMin GroupNonUniformUMin
    GroupNonUniformFMin GroupNonUniformSMax GroupNonUniformUMax GroupNonUniformFMax
    GroupNonUniformBitwiseAnd GroupNonUniformBitwiseOr GroupNonUniformBitwiseXor
    GroupNonUniformLogicalAnd GroupNonUniformLogicalOr GroupNonUniformLogicalXor
    GroupNonUniformQuadBroadcast GroupNonUniformQuadSwap
    400 CopyLogical
    4416 TerminateInvocation
    4421 SubgroupBallotKHR SubgroupFirstInvocationKHR
    4428 SubgroupAllKHR SubgroupAnyKHR SubgroupAllEqualKHR - SubgroupReadInvocationKHR
    5364 BeginInvocationInterlockEXT EndInvocationInterlockEXT
    5380 DemoteToHelperInvocation IsHelperInvocationEXT
    5614 AtomicFMinEXT AtomicFMaxEXT
    6035 AtomicFAddEXT
""")

GLSL_FUNCTIONS = _numbered("""
    1 Round RoundEven Trunc FAbs SAbs FSign SSign Floor Ceil Fract Radians Degrees Sin Cos Tan Asin
    Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Atan2 Pow Exp Log Exp2 Log2 Sqrt InverseSqrt
    Determinant MatrixInverse Modf ModfStruct FMin UMin SMin FMax UMax SMax FClamp UClamp SClamp
    FMix IMix Step SmoothStep Fma Frexp FrexpStruct Ldexp PackSnorm4x8 PackUnorm4x8 PackSnorm2x16
    PackUnorm2x16 PackHalf2x16 PackDouble2x32 UnpackSnorm2x16 UnpackUnorm2x16 UnpackHalf2x16
    UnpackSnorm4x8 UnpackUnorm4x8 UnpackDouble2x32 Length Distance Cross Normalize FaceForward
    Reflect Refract FindILsb FindSMsb FindUMsb InterpolateAtCentroid InterpolateAtSample
    InterpolateAtOffset NMin NMax NClamp
""")

STORAGE_CLASSES = _numbered("""
    0 UniformConstant Input Uniform Output Workgroup CrossWorkgroup Private Function Generic
    PushConstant AtomicCounter Image StorageBuffer
""")

IMAGE_FORMATS = _numbered("""
    1 rgba32f rgba16f r32f rgba8 rgba8_snorm rg32f rg16f r11g11b10f r16f rgba16 rgb10a2 rg16 rg8 r16
    r8 rgba16_snorm rg16_snorm rg8_snorm r16_snorm r8_snorm rgba32i rgba16i rgba8i r32i rg32i rg16i
    rg8i r16i r8i rgba32ui rgba16ui rgba8ui r32ui rgb10a2ui rg32ui rg16ui rg8ui r16ui r8ui
""")
