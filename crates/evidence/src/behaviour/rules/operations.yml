rule:
  meta:
    name: write to files
    namespace: operations
    scopes: {static: function, dynamic: call}
    stemma/tasks: [createModifyFiles]
    stemma/stated-by: [C0052, C0016]
  features:
    - or:
      - match: file write
      - and: [api: std::fs::OpenOptions::open, api: std::io::Write::write]
      - and:
        - api: os::OpenFile
        - or: [api: os.File::Write, api: os.File::WriteAt, api: os.File::WriteString]
      - and:
        - or: [api: fopen, api: fopen64, api: _wfopen, api: fopen_s, api: _wfopen_s]
        - or: [api: fwrite, api: fputs, string: 'w', string: 'a', string: 'wb']
      - basic block:
        - and:
          - or: [api: fopen, api: fopen64]
          - or: [bytes: 61 00 = mode a, bytes: 77 00 = mode w, bytes: 77 62 00 = mode wb]
      - basic block:
        - and:
          - or: [api: open, api: open64, api: openat]
          - or: [number: 0x41, number: 0x42, number: 0x241, number: 0x242, number: 0x441, number: 0x442]
---
rule:
  meta:
    name: read from files
    namespace: operations
    scopes: {static: function, dynamic: call}
    stemma/stated-by: [C0051]
  features:
    - and:
      - match: file read
      - not:
        - call:
          - string: /^/(usr/)?lib|^/etc/ld\.so\./
---
rule:
  meta:
    name: delete files
    namespace: operations
    scopes: {static: function, dynamic: call}
    stemma/stated-by: [C0047, C0048]
  features:
    - or:
      - or: [api: DeleteFile, api: NtDeleteFile, api: ZwDeleteFile, api: RemoveDirectory, api: _wremove, api: _wunlink,
          api: _unlink, api: unlink, api: unlinkat, api: rmdir, api: System.IO.File::Delete,
          api: System.IO.Directory::Delete, api: os::Remove, api: os::RemoveAll, api: std::fs::remove_file,
          api: std::fs::remove_dir, api: std::fs::remove_dir_all, api: java.nio.file.Files::delete,
          api: java.nio.file.Files::deleteIfExists, api: java.io.File::delete, api: Remove-Item, api: unlinkSync,
          api: shutil::rmtree]
      - command: del|rm|rmdir|remove-item *
---
rule:
  meta:
    name: copy files
    namespace: operations
    scopes: {static: function, dynamic: call}
    stemma/tasks: [createModifyFiles]
    stemma/stated-by: [C0045]
  features:
    - or:
      - match: file copy
      - command: copy|xcopy|robocopy|cp|copy-item *
---
rule:
  meta:
    name: move or rename files
    namespace: operations
    scopes: {static: function, dynamic: call}
    stemma/tasks: [createModifyFiles]
    stemma/stated-by: [C0063]
  features:
    - or:
      - match: file move
      - command: move|ren|mv|move-item|rename-item *
---
rule:
  meta:
    name: set the timestamps of files
    namespace: operations
    scopes: {static: function, dynamic: call}
    stemma/tasks: [createModifyFiles]
  features:
    - or: [api: SetFileTime, api: utime, api: utimes, api: utimensat, api: futimens, api: futimes,
        api: System.IO.File::SetCreationTime, api: System.IO.File::SetLastWriteTime, api: os::Chtimes]
---
rule:
  meta:
    name: make folders
    namespace: operations
    scopes: {static: function, dynamic: call}
    stemma/tasks: [createModifyFiles]
    stemma/stated-by: [C0046]
  features:
    - or: [api: CreateDirectory, api: CreateDirectoryEx, api: SHCreateDirectoryEx, api: _mkdir, api: _wmkdir,
        api: mkdir, api: mkdirat, api: mkdtemp, api: System.IO.Directory::CreateDirectory, api: os::Mkdir,
        api: java.io.File::mkdir, api: java.nio.file.Files::createDirectory,
        api: java.nio.file.Files::createDirectories, api: os::MkdirAll, api: os::MkdirTemp, api: std::fs::create_dir,
        api: java.io.File::mkdirs, api: os::makedirs]
---
rule:
  meta:
    name: write an executable or script to disk
    namespace: operations
    scopes: {static: function, dynamic: call}
    stemma/tasks: [createModifyFiles]
  features:
    - or:
      - call:
        - and:
          - match: file change
          - not: [match: have a file deleted or replaced at restart]
          - string: /^([a-z]:|%\w+%)\\.*(\.exe|\.dll|\.sys|\.scr|\.bat|\.cmd|\.ps1|\.vbs|\.hta)$/i
      - and:
        - basic block:
          - or: [api: CreateFile, api: fopen, api: _wfopen]
        - match: file write
        - string: /(\.exe|\.dll|\.sys|\.scr|\.bat|\.ps1|\.vbs)$/i
        - not:
          - or: [api: GetModuleHandle, api: LoadLibrary]
---
rule:
  meta:
    name: load data from its own resources
    namespace: operations
    scopes: {static: function, dynamic: span of calls}
  features:
    - match: resource load
---
rule:
  meta:
    name: write a resource out to a file
    namespace: operations
    scopes: {static: function, dynamic: span of calls}
    stemma/tasks: [createModifyFiles]
  features:
    - and: [match: resource load, match: file write]
---
rule:
  meta:
    name: carry another executable inside itself
    namespace: operations
    scopes: {static: file, dynamic: unsupported}
    att&ck: [T1027.009]
    stemma/stated-by: [B0023]
  features:
    - or:
      - characteristic: embedded pe
      - string: /TVqQAAMAAAAEAAAA|TVpQAAIAAAAEAA8A|f0VMRgIBAQ|f0VMRgEBAQ/
---
rule:
  meta:
    name: create a mutex
    namespace: operations
    scopes: {static: function, dynamic: call}
    stemma/stated-by: [C0042]
  features:
    - or:
      - or: [api: CreateMutex, api: CreateMutexEx, api: System.Threading.Mutex::ctor]
      - and:
        - api: NtCreateMutant
        - string: /^[^0].{3}/
---
rule:
  meta:
    name: start threads
    namespace: operations
    scopes: {static: function, dynamic: call}
    stemma/stated-by: [C0038]
  features:
    - or:
      - api: CreateThread
      - api: _beginthread
      - api: _beginthreadex
      - api: PsCreateSystemThread
      - api: pthread_create
      - api: System.Threading.Thread::Start
      - api: java.lang.Thread::start
      - api: std::thread::spawn
      - string: CLONE_THREAD
      - api: threading::Thread
---
rule:
  meta:
    name: suspend threads
    namespace: operations
    scopes: {static: function, dynamic: call}
    stemma/stated-by: [C0055]
  features:
    - or: [api: SuspendThread, api: NtSuspendThread, api: NtSuspendProcess]
---
rule:
  meta:
    name: talk through named pipes
    namespace: operations
    scopes: {static: function, dynamic: call}
    stemma/stated-by: [C0003.002]
  features:
    - or:
      - or: [api: CreateNamedPipe, api: NtCreateNamedPipeFile, api: ConnectNamedPipe, api: CallNamedPipe,
          api: TransactNamedPipe, api: WaitNamedPipe, api: mkfifo, api: System.IO.Pipes.NamedPipeServerStream::ctor,
          api: System.IO.Pipes.NamedPipeClientStream::ctor]
---
# Windows's own libraries call DeviceIoControl in most runs.
rule:
  meta:
    name: send control codes to a driver
    namespace: operations
    scopes: {static: function, dynamic: call}
  features:
    - or:
      - api: FilterSendMessage
      - instruction: [api: DeviceIoControl]
---
rule:
  meta:
    name: run as a kernel driver
    namespace: operations
    scopes: {static: function, dynamic: unsupported}
  features:
    - or: [api: IoCreateDevice, api: IoCreateDeviceSecure, api: IoCreateSymbolicLink, api: IofCompleteRequest,
        api: IoCompleteRequest, api: FltRegisterFilter, api: PsCreateSystemThread, api: ExAllocatePoolWithTag,
        api: ExAllocatePool, api: MmGetSystemRoutineAddress, api: ObReferenceObjectByHandle, api: __register_chrdev,
        api: misc_register, api: _printk, api: printk]
---
rule:
  meta:
    name: run as a Windows service
    namespace: operations
    scopes: {static: function, dynamic: call}
    stemma/stated-by: [B0025.007]
  features:
    - or: [api: StartServiceCtrlDispatcher, api: RegisterServiceCtrlHandler, api: RegisterServiceCtrlHandlerEx,
        api: System.ServiceProcess.ServiceBase::Run]
---
rule:
  meta:
    name: detach itself as a daemon
    namespace: operations
    scopes: {static: function, dynamic: process}
  features:
    - and:
      - or: [os: linux, os: android, os: macos]
      - or:
        - and:
          - api: daemon
          - not: [match: script]
        - and: [api: fork, api: setsid]
        - and:
          - call:
            - and: [api: clone, string: SIGCHLD]
          - api: setsid
---
rule:
  meta:
    name: make memory both writable and executable
    namespace: operations
    scopes: {static: basic block, dynamic: call}
  features:
    - or:
      - and:
        - or: [api: VirtualAlloc, api: VirtualAllocEx, api: VirtualAllocExNuma, api: VirtualProtect,
            api: VirtualProtectEx, api: NtAllocateVirtualMemory, api: ZwAllocateVirtualMemory,
            api: NtAllocateVirtualMemoryEx, api: NtProtectVirtualMemory]
        - number: 0x40 = PAGE_EXECUTE_READWRITE
      - and:
        - or: [api: mmap, api: mmap2, api: mmap64, api: mprotect]
        - or:
          - instruction: [number: 7]
          - and:
            - string: PROT_WRITE
            - string: PROT_EXEC
---
rule:
  meta:
    name: read another process's memory
    namespace: operations
    scopes: {static: function, dynamic: call}
  features:
    - or:
      - and:
        - or: [api: ReadProcessMemory, api: NtReadVirtualMemory, api: process_vm_readv, string: PTRACE_PEEKDATA]
        - not: [match: own process]
      - string: /^/proc/(%d|%u|%s|\d+)/mem$/
---
# Windows itself writes to each new process with NtWriteVirtualMemory.
rule:
  meta:
    name: write to another process's memory
    namespace: operations
    scopes: {static: function, dynamic: call}
  features:
    - and:
      - or:
        - api: WriteProcessMemory
        - instruction: [api: NtWriteVirtualMemory]
        - api: process_vm_writev
      - not:
        - or: [api: GetCurrentProcess, match: own process]
---
rule:
  meta:
    name: encrypt data with a system library
    namespace: operations
    scopes: {static: function, dynamic: call}
    stemma/stated-by: [C0027]
  features:
    - or: [api: CryptEncrypt, api: BCryptEncrypt, api: NCryptEncrypt, api: EVP_EncryptUpdate, api: EVP_CipherUpdate,
        api: gcry_cipher_encrypt, api: System.Security.Cryptography.SymmetricAlgorithm::CreateEncryptor,
        api: crypto/cipher::NewCBCEncrypter, api: javax.crypto.Cipher::doFinal, api: CreateEncryptor, api: Fernet]
---
rule:
  meta:
    name: use the AES cipher
    namespace: operations
    scopes: {static: function, dynamic: call}
    stemma/stated-by: [C0027.001, C0031.001]
  features:
    - or:
      - or: [mnemonic: aesenc, mnemonic: aesdec, mnemonic: vaesenc, mnemonic: aese, api: AES_set_encrypt_key,
          api: AES_set_decrypt_key, api: EVP_aes_128_cbc, api: EVP_aes_256_cbc, api: EVP_aes_256_gcm,
          api: crypto/aes::NewCipher, api: System.Security.Cryptography.Aes::Create,
          api: System.Security.Cryptography.RijndaelManaged::ctor, api: System.Security.Cryptography.AesManaged::ctor]
      - bytes: 63 7C 77 7B F2 6B 6F C5 = S-box
      - bytes: 52 09 6A D5 30 36 A5 38 = inverse S-box
      - bytes: A5 63 63 C6 84 7C 7C F8 = round table
      - and:
        - or: [api: CryptGenKey, api: CryptDeriveKey]
        - or: [number: 0x660E, number: 0x660F, number: 0x6610]
      - string: /^AES/(CBC|GCM|ECB|CTR)//
      - or: [api: AES::new, api: algorithms::AES]
---
# Hand-written RC4 is not sought: its constants, 255 and 256, are in too much other code.
rule:
  meta:
    name: use the RC4 cipher
    namespace: operations
    scopes: {static: function, dynamic: call}
    stemma/stated-by: [C0027.009, C0028.002, C0021.004]
  features:
    - or:
      - or: [api: RC4_set_key, api: EVP_rc4, api: SystemFunction032, api: SystemFunction033, api: crypto/rc4::NewCipher,
          api: ARC4::new]
      - and:
        - or: [api: CryptGenKey, api: CryptDeriveKey]
        - number: 0x6801 = CALG_RC4
---
rule:
  meta:
    name: use the ChaCha or Salsa20 cipher
    namespace: operations
    scopes: {static: function, dynamic: unsupported}
  features:
    - or:
      - string: /expand (32|16)-byte k/
      - and: [number: 0x61707865, number: 0x6B206574]
---
rule:
  meta:
    name: use a public key
    namespace: operations
    scopes: {static: function, dynamic: call}
    stemma/stated-by: [C0028.001]
  features:
    - or:
      - or:
        - api: CryptImportPublicKeyInfo
        - api: CryptImportPublicKeyInfoEx
        - api: RSA_public_encrypt
        - api: EVP_PKEY_encrypt
        - api: crypto/rsa::EncryptOAEP
        - api: crypto/rsa::EncryptPKCS1v15
        - api: System.Security.Cryptography.RSACryptoServiceProvider::Encrypt
        - string: RSAPUBLICBLOB
        - api: PKCS1_OAEP::new
      - and:
        - api: CryptImportKey
        - or:
          - number: 0xA400 = CALG_RSA_KEYX
          - bytes: 06 02 00 00 00 A4 00 00
---
rule:
  meta:
    name: compute cryptographic hashes
    namespace: operations
    scopes: {static: function, dynamic: call}
    stemma/stated-by: [C0029, C0029.001, C0029.002, C0029.003]
  features:
    - or:
      - or: [api: CryptHashData, api: BCryptHashData, api: EVP_DigestUpdate, api: MD5_Update, api: SHA1_Update,
          api: SHA256_Update, api: System.Security.Cryptography.HashAlgorithm::ComputeHash, api: crypto/sha256::Sum256,
          api: crypto/md5::Sum, api: java.security.MessageDigest::digest, number: 0xD76AA478 = MD5,
          number: 0x428A2F98 = SHA-256, api: hashlib::md5, api: hashlib::sha1, api: hashlib::sha256]
      - and: [number: 0x5A827999 = SHA-1, number: 0x6ED9EBA1]
      - and: [number: 0x6A09E667 = SHA-256, number: 0xBB67AE85]
---
rule:
  meta:
    name: compute checksums
    namespace: operations
    scopes: {static: function, dynamic: call}
    stemma/stated-by: [C0032.001, C0030.001, C0030.005]
  features:
    - or: [api: RtlComputeCrc32, api: crc32, api: adler32, number: 0xEDB88320 = CRC-32, number: 0x811C9DC5 = FNV,
        number: 0xCC9E2D51 = MurmurHash3, bytes: 00 00 00 00 96 30 07 77 2C 61 0E EE]
---
# glibc's malloc calls getrandom in every process.
rule:
  meta:
    name: draw random numbers
    namespace: operations
    scopes: {static: function, dynamic: call}
    stemma/stated-by: [C0021.003]
  features:
    - or:
      - api: CryptGenRandom
      - api: BCryptGenRandom
      - api: SystemFunction036
      - api: RtlGenRandom
      - api: RAND_bytes
      - api: crypto/rand::Read
      - api: System.Security.Cryptography.RandomNumberGenerator::GetBytes
      - instruction: [api: getrandom]
      - string: /dev/urandom
      - or: [api: os::urandom, api: secrets::token_bytes]
---
rule:
  meta:
    name: compress or expand data
    namespace: operations
    scopes: {static: function, dynamic: call}
    stemma/stated-by: [C0024, C0025]
  features:
    - or: [api: RtlCompressBuffer, api: RtlDecompressBuffer, api: deflate, api: inflate, api: compress2,
        api: uncompress, api: BZ2_bzCompress, api: lzma_code, api: ZSTD_compress, api: ZSTD_decompress,
        api: System.IO.Compression.GZipStream::ctor, api: System.IO.Compression.DeflateStream::ctor,
        api: compress/gzip::NewReader, api: compress/gzip::NewWriter, api: zlib::compress, api: zlib::decompress,
        api: gzip::decompress]
---
rule:
  meta:
    name: query a SQL database
    namespace: operations
    scopes: {static: function, dynamic: call}
  features:
    - or: [api: SQLExecDirect, api: SQLExecute, api: mysql_query, api: mysql_real_query, api: PQexec, api: sqlite3_exec,
        api: sqlite3_prepare_v2, api: System.Data.SqlClient.SqlCommand::ExecuteReader,
        api: java.sql.Statement::executeQuery, api: sqlite3::connect]
---
rule:
  meta:
    name: open a raw disk
    namespace: operations
    scopes: {static: function, dynamic: call}
  features:
    - and:
      - match: raw disk
      - or: [api: CreateFile, api: NtCreateFile, api: NtOpenFile, api: WriteFile, api: ReadFile, api: open, api: open64,
          api: openat, api: fopen, api: fopen64]
---
rule:
  meta:
    name: parse the headers of a PE file
    namespace: operations
    scopes: {static: function, dynamic: unsupported}
    att&ck: [T1129]
  features:
    - and: [number: 0x5A4D = MZ, number: 0x4550 = PE]
