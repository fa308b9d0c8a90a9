//! The names of the operations that [`super::Operation::opcode`] can stand for.

/// Runs of opcodes: the first of each, and their names.
type Table = &'static [(u16, &'static str)];

const JVM: Table = &[
    (0x00, "nop aconst_null"),
    (0x12, "ldc ldc_w ldc2_w iload lload fload dload aload"),
    (0x2e, "iaload laload faload daload aaload baload caload saload istore lstore fstore dstore astore"),
    (0x4f, "iastore lastore fastore dastore aastore bastore castore sastore pop pop2 dup dup_x1 dup_x2 dup2 dup2_x1"),
    (0x5e, "dup2_x2 swap iadd ladd fadd dadd isub lsub fsub dsub imul lmul fmul dmul idiv ldiv fdiv ddiv"),
    (0x70, "irem lrem frem drem ineg lneg fneg dneg ishl lshl ishr lshr iushr lushr iand land ior lor ixor lxor"),
    (0x84, "iinc i2l i2f i2d l2i l2f l2d f2i f2l f2d d2i d2l d2f i2b i2c i2s lcmp fcmpl fcmpg dcmpl dcmpg"),
    (0x99, "ifeq ifne iflt ifge ifgt ifle if_icmpeq if_icmpne if_icmplt if_icmpge if_icmpgt if_icmple"),
    (0xa5, "if_acmpeq if_acmpne goto jsr ret tableswitch lookupswitch ireturn lreturn freturn dreturn areturn return"),
    (0xb2, "getstatic putstatic getfield putfield invokevirtual invokespecial invokestatic invokeinterface"),
    (0xba, "invokedynamic new newarray anewarray arraylength athrow checkcast instanceof monitorenter monitorexit"),
    (0xc5, "multianewarray ifnull ifnonnull"),
];

const CIL: Table = &[
    (0x00, "nop break"),
    (0x14, "ldnull"),
    (0x20, "ldc.i4 ldc.i8 ldc.r4 ldc.r8 - dup pop jmp call calli ret"),
    (0x38, "br brfalse brtrue beq bge bgt ble blt bne.un bge.un bgt.un ble.un blt.un switch"),
    (0x46, "ldind.i1 ldind.u1 ldind.i2 ldind.u2 ldind.i4 ldind.u4 ldind.i8 ldind.i ldind.r4 ldind.r8 ldind.ref"),
    (0x51, "stind.ref stind.i1 stind.i2 stind.i4 stind.i8 stind.r4 stind.r8 add sub mul div div.un rem rem.un"),
    (0x5f, "and or xor shl shr shr.un neg not conv.i1 conv.i2 conv.i4 conv.i8 conv.r4 conv.r8 conv.u4 conv.u8"),
    (0x6f, "callvirt cpobj ldobj ldstr newobj castclass isinst conv.r.un - - unbox throw ldfld ldflda stfld"),
    (0x7e, "ldsfld ldsflda stsfld stobj conv.ovf.i1.un conv.ovf.i2.un conv.ovf.i4.un conv.ovf.i8.un"),
    (0x86, "conv.ovf.u1.un conv.ovf.u2.un conv.ovf.u4.un conv.ovf.u8.un conv.ovf.i.un conv.ovf.u.un box newarr"),
    (0x8e, "ldlen ldelema ldelem.i1 ldelem.u1 ldelem.i2 ldelem.u2 ldelem.i4 ldelem.u4 ldelem.i8 ldelem.i"),
    (0x98, "ldelem.r4 ldelem.r8 ldelem.ref stelem.i stelem.i1 stelem.i2 stelem.i4 stelem.i8 stelem.r4 stelem.r8"),
    (0xa2, "stelem.ref ldelem stelem unbox.any"),
    (0xb3, "conv.ovf.i1 conv.ovf.u1 conv.ovf.i2 conv.ovf.u2 conv.ovf.i4 conv.ovf.u4 conv.ovf.i8 conv.ovf.u8"),
    (0xc2, "refanyval ckfinite - - mkrefany"),
    (0xd0, "ldtoken conv.u2 conv.u1 conv.i conv.ovf.i conv.ovf.u add.ovf add.ovf.un mul.ovf mul.ovf.un sub.ovf"),
    (0xdb, "sub.ovf.un endfinally leave - stind.i conv.u"),
    (0xfe00, "arglist ceq cgt cgt.un clt clt.un ldftn ldvirtftn - ldarg ldarga starg ldloc ldloca stloc localloc"),
    (0xfe11, "endfilter unaligned. volatile. tail. initobj constrained. cpblk initblk no. rethrow - sizeof"),
    (0xfe1d, "refanytype readonly."),
];

const DALVIK: Table = &[
    (0x00, "nop move - - move-wide - - move-object - - move-result move-result-wide move-result-object"),
    (0x0d, "move-exception return-void return return-wide return-object - - const - - - const-wide - const-string"),
    (0x1c, "const-class monitor-enter monitor-exit check-cast instance-of array-length new-instance new-array"),
    (0x24, "filled-new-array - fill-array-data throw goto - - packed-switch sparse-switch cmpl-float cmpg-float"),
    (0x2f, "cmpl-double cmpg-double cmp-long if-eq if-ne if-lt if-ge if-gt if-le if-eqz if-nez if-ltz if-gez"),
    (0x3c, "if-gtz if-lez"),
    (0x44, "aget aget-wide aget-object aget-boolean aget-byte aget-char aget-short"),
    (0x4b, "aput aput-wide aput-object aput-boolean aput-byte aput-char aput-short"),
    (0x52, "iget iget-wide iget-object iget-boolean iget-byte iget-char iget-short"),
    (0x59, "iput iput-wide iput-object iput-boolean iput-byte iput-char iput-short"),
    (0x60, "sget sget-wide sget-object sget-boolean sget-byte sget-char sget-short"),
    (0x67, "sput sput-wide sput-object sput-boolean sput-byte sput-char sput-short"),
    (0x6e, "invoke-virtual invoke-super invoke-direct invoke-static invoke-interface"),
    (0x7b, "neg-int not-int neg-long not-long neg-float neg-double int-to-long int-to-float int-to-double"),
    (0x84, "long-to-int long-to-float long-to-double float-to-int float-to-long float-to-double double-to-int"),
    (0x8b, "double-to-long double-to-float int-to-byte int-to-char int-to-short"),
    (0x90, "add-int sub-int mul-int div-int rem-int and-int or-int xor-int shl-int shr-int ushr-int"),
    (0x9b, "add-long sub-long mul-long div-long rem-long and-long or-long xor-long shl-long shr-long ushr-long"),
    (0xa6, "add-float sub-float mul-float div-float rem-float add-double sub-double mul-double div-double rem-double"),
    (0xd0, "add-int/lit rsub-int mul-int/lit div-int/lit rem-int/lit and-int/lit or-int/lit xor-int/lit"),
    (0xe0, "shl-int/lit shr-int/lit ushr-int/lit"),
    (0xfa, "invoke-polymorphic - invoke-custom - const-method-handle const-method-type"),
];

/// A machine that runs managed code.
#[derive(Clone, Copy)]
pub enum Runtime {
    Jvm,
    Clr,
    Dalvik,
}

impl Runtime {
    /// The name of an opcode, or `?`.
    pub fn mnemonic(self, opcode: u16) -> &'static str {
        let table = match self {
            Self::Jvm => JVM,
            Self::Clr => CIL,
            Self::Dalvik => DALVIK,
        };
        let run = table.iter().rfind(|(first, _)| *first <= opcode);
        run.and_then(|(first, names)| names.split(' ').nth(usize::from(opcode - first))).unwrap_or("?")
    }
}
