rule:
  meta:
    name: record keystrokes with a hook
    namespace: collection
    scopes: {static: function, dynamic: call}
    att&ck: [T1056.001]
    stemma/tasks: [capturesKeystrokes]
    stemma/stated-by: [F0002.001]
  features:
    - or:
      - basic block:
        - and: [api: SetWindowsHookEx, number: 13 = WH_KEYBOARD_LL]
      - call:
        - and: [api: SetWindowsHookEx, number: 13]
      - and:
        - api: CallNextHookEx
        - number: 0x100 = WM_KEYDOWN
        - or: [api: ToUnicode, api: ToUnicodeEx, api: ToAscii, api: GetKeyNameText, match: file write]
      - api: XRecordEnableContext
      - or: [api: keyboard::Listener, api: keyboard::on_press, api: keyboard::on_release, api: HookKeyboard]
---
# Ordinary programs test Shift and Ctrl so, and in a run Windows's own dialogs do.
rule:
  meta:
    name: read the state of keys
    namespace: collection
    scopes: {static: function, dynamic: call}
    att&ck: [T1056.001]
    stemma/stated-by: [F0002.002]
  features:
    - instruction:
      - or: [api: GetAsyncKeyState, api: GetKeyboardState, api: XQueryKeymap]
---
rule:
  meta:
    name: record keystrokes by polling
    namespace: collection
    scopes: {static: function, dynamic: thread}
    att&ck: [T1056.001]
    stemma/tasks: [capturesKeystrokes]
  features:
    - or:
      - and:
        - or:
          - api: GetAsyncKeyState
          - and: [api: XQueryKeymap, match: file change]
        - characteristic: loop
        - or: [number: 0xFE, number: 0xFF, number: 0x100, number: 0xBE, number: 0xDE, api: GetKeyNameText,
            api: ToUnicode, api: ToUnicodeEx, api: ToAscii]
        - or: [match: pause, match: file change, api: GetForegroundWindow]
      - and:
        - call:
          - and: [api: GetAsyncKeyState, number: 0x41 = A]
        - call:
          - and: [api: GetAsyncKeyState, number: 0x51 = Q]
        - call:
          - and: [api: GetAsyncKeyState, number: 0x37 = 7]
---
rule:
  meta:
    name: spell out special keys as a key log does
    namespace: collection
    scopes: {static: file, dynamic: unsupported}
    att&ck: [T1056.001]
    stemma/tasks: [capturesKeystrokes]
  features:
    - 3 or more:
      - string: /[\[<{]back(space)?[\]>}]/i
      - string: /[\[<{](enter|return)[\]>}]/i
      - string: /[\[<{]caps( ?lock)?[\]>}]/i
      - string: /\[tab\]/i
      - string: /\[esc(ape)?\]/i
      - string: /\[[lr]?(shift|ctrl)\]/i
      - string: /\[(page ?up|pgup)\]/i
---
rule:
  meta:
    name: read raw input devices
    namespace: collection
    scopes: {static: function, dynamic: call}
    att&ck: [T1056.001]
  features:
    - or:
      - and:
        - api: GetRawInputData
        - or: [api: ToUnicode, api: ToAscii, api: GetKeyNameText]
      - string: /^/dev/input/event/
---
rule:
  meta:
    name: take screenshots
    namespace: collection
    scopes: {static: function, dynamic: span of calls}
    att&ck: [T1113]
    stemma/tasks: [takeScreenShots]
    stemma/stated-by: [T1113, E1113, E1113.m01]
  features:
    - or:
      - and:
        - or: [api: BitBlt, api: StretchBlt, api: PrintWindow]
        - api: CreateCompatibleBitmap
        - or:
          - api: GetDesktopWindow
          - api: GetDIBits
          - string: DISPLAY
          - api: GdipCreateBitmapFromHBITMAP
          - and:
            - api: GetSystemMetrics
            - or: [api: GetDC, api: GetWindowDC]
      - and:
        - api: XGetImage
        - or: [api: XRootWindow, api: XDefaultRootWindow]
      - or: [api: System.Drawing.Graphics::CopyFromScreen, api: java.awt.Robot::createScreenCapture,
          api: CopyFromScreen]
      - or: [api: ImageGrab::grab, api: pyautogui::screenshot, api: mss::mss]
      - command: psr -start
      - command: screencapture -x
      - and:
        - string: /\.CopyFromScreen\(/i
        - not: [match: data call]
---
rule:
  meta:
    name: read the clipboard
    namespace: collection
    scopes: {static: function, dynamic: call}
    att&ck: [T1115]
  features:
    - or:
      - or: [api: GetClipboardData, api: OleGetClipboard, api: System.Windows.Forms.Clipboard::GetText,
          api: System.Windows.Clipboard::GetText, api: Get-Clipboard, api: pyperclip::paste]
      - command: get-clipboard|pbpaste
      - command: xclip -o
---
rule:
  meta:
    name: watch the clipboard for changes
    namespace: collection
    scopes: {static: function, dynamic: call}
    att&ck: [T1115]
  features:
    - or: [api: AddClipboardFormatListener, api: SetClipboardViewer]
---
rule:
  meta:
    name: record sound
    namespace: collection
    scopes: {static: function, dynamic: call}
    att&ck: [T1123]
    stemma/stated-by: [T1123]
  features:
    - or:
      - or: [api: waveInOpen, api: waveInStart, api: snd_pcm_readi, api: pa_simple_read, api: sounddevice::rec]
      - string: /open new type waveaudio/i
      - command: soundrecorder -file
      - command: arecord -*
      - command: get-microphoneaudio
      - and:
        - match: registry change
        - string: /ConsentStore\\microphone\\.*LastUsedTime/i
---
rule:
  meta:
    name: use the camera
    namespace: collection
    scopes: {static: function, dynamic: call}
    att&ck: [T1125]
    stemma/stated-by: [T1125]
  features:
    - or:
      - api: capCreateCaptureWindow
      - string: /^/dev/video[0-9%]/
      - api: cv2::VideoCapture
      - and:
        - match: registry change
        - string: /ConsentStore\\webcam\\.*LastUsedTime/i
---
rule:
  meta:
    name: pack files into an archive
    namespace: collection
    scopes: {static: function, dynamic: call}
    att&ck: [T1560]
    stemma/stated-by: [T1560.001]
  features:
    - or:
      - or: [api: System.IO.Compression.ZipFile::CreateFromDirectory, api: archive/zip::NewWriter,
          api: java.util.zip.ZipOutputStream::putNextEntry, api: zipOpenNewFileInZip, api: Compress-Archive,
          api: shutil::make_archive]
      - command: rar|7z a
      - command: tar c*f|-c*
      - command: zip -r
      - command: compress-archive
      - command: makecab *
---
rule:
  meta:
    name: name many kinds of documents
    namespace: collection
    scopes: {static: function, dynamic: unsupported}
    att&ck: [T1005]
  features:
    - 5 or more:
      - string: /^\*?\.docx?$/i
      - string: /^\*?\.xlsx?$/i
      - string: /^\*?\.pptx?$/i
      - string: /^\*?\.pdf$/i
      - string: /^\*?\.(mdb|accdb)$/i
      - string: /^\*?\.dwg$/i
      - string: /^\*?\.(sql|mdf)$/i
      - string: /^\*?\.(pst|kdbx)$/i
---
rule:
  meta:
    name: read stored mail
    namespace: collection
    scopes: {static: file, dynamic: call}
    att&ck: [T1114.001]
    stemma/stated-by: [T1114.001]
  features:
    - string: /\\Outlook( Files)?\\.*\.[po]st$|\\Thunderbird\\Profiles\\.*\\(Imap)?Mail\\/i
---
rule:
  meta:
    name: look for cryptocurrency wallets
    namespace: collection
    scopes: {static: file, dynamic: call}
    att&ck: [T1005]
  features:
    - string: /\bwallet\.dat\b|Electrum[\\/]+wallets|exodus\.wallet|ethereum[\\/]+keystore|nkbihfbeogaeaoehlefnkodbefgpgknn/i
---
rule:
  meta:
    name: read browser history
    namespace: collection
    scopes: {static: file, dynamic: call}
    att&ck: [T1217]
    stemma/stated-by: [T1217]
  features:
    - string: /\bplaces\.sqlite|from moz_places|User Data\\.*\\(History|Bookmarks)$/i
---
rule:
  meta:
    name: watch for smart cards
    namespace: collection
    scopes: {static: function, dynamic: call}
    att&ck: [T1120]
    stemma/tasks: [smartCardMonitor]
  features:
    - or: [api: SCardGetStatusChange, api: SCardListReaders, api: SCardLocateCards]
---
rule:
  meta:
    name: watch for removable drives
    namespace: collection
    scopes: {static: function, dynamic: span of calls}
    att&ck: [T1120]
  features:
    - and:
      - number: 0x219 = WM_DEVICECHANGE
      - number: 0x8000 = DBT_DEVICEARRIVAL
      - or: [api: GetDriveType, api: GetLogicalDrives, match: list files, match: file copy]
---
rule:
  meta:
    name: gather files by their kind
    namespace: collection
    scopes: {static: file, dynamic: call}
    att&ck: [T1119]
  features:
    - command: dir|get-childitem|forfiles|xcopy|robocopy|find *.doc*|*.xls*|*.pdf -s|-recurse|-name|-iname
---
rule:
  meta:
    name: export a server's mailboxes
    namespace: collection
    scopes: {static: file, dynamic: call}
    att&ck: [T1114.002]
    stemma/stated-by: [T1114.002]
  features:
    - command: new-mailboxexportrequest|search-mailbox
---
rule:
  meta:
    name: have mail forwarded
    namespace: collection
    scopes: {static: file, dynamic: call}
    att&ck: [T1114.003]
    stemma/stated-by: [T1114.003]
  features:
    - command: new-inboxrule|set-inboxrule|set-mailbox -forward*|-redirectto
