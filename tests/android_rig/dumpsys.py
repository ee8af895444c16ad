"""The lines of `dumpsys`, each function named after its arguments."""

_HIDDEN_WINDOW = "  Window #0 Window{77aa u0 Keys}:\n    mAttrs={(0,0)(fillxfill)\n      fl=NOT_FOCUSABLE SECURE"


def window_displays(phone):
    yield "WINDOW MANAGER DISPLAY CONTENTS (dumpsys window displays)"
    for number, display in reversed(phone.displays.items()):
        (width, height), package = display.size, display.package
        natural = sorted(display.size)
        physical = "x".join(str(round(side * phone.panel_scale)) for side in natural)
        base = f" base={natural[0]}x{natural[1]} 160dpi" * (phone.panel_scale != 1)
        yield f"  Display: mDisplayId={number} (organized)"
        yield f"    init={physical} 160dpi{base} cur={width}x{height} app={width}x{height - 24} rng=1x1-2x2"
        yield f"  mCurrentFocus={_window(display) if package else 'null'}"
        yield f"  mFocusedApp={f'ActivityRecord{{1f u0 {package}/.Main t7}}' if package else 'null'}"


def window_windows(phone):
    yield _HIDDEN_WINDOW
    for number, display in phone.displays.items():
        yield f"  Window #{number + 1} {_window(display)}:\n    mDisplayId={number} rootTaskId=7"
        yield "    mAttrs={(0,0)(fillxfill) ty=BASE_APPLICATION"
        yield f"      fl=LAYOUT_IN_SCREEN{' SECURE' * (phone.is_secure and number == 0)} HARDWARE_ACCELERATED"
        yield "      pfl=NO_MOVE_ANIMATION}"


def window_policy(phone):
    yield f"    KeyguardServiceDelegate\n      showing={str(phone.is_locked).lower()}\n      secure=true"


def power(phone):
    name = "getWakefulnessLocked()" if phone.sdk == 30 else "mWakefulness"
    yield f"Power Manager State:\n  {name}={'Awake' if phone.is_awake else 'Asleep'}"


def display(phone):
    viewports = (
        f"DisplayViewport{{type=INTERNAL, valid=true, isActive={str(panel == phone.panels[-1]).lower()}, "
        f"displayId={int(panel != phone.panels[-1])}, uniqueId='local:{panel}', orientation=0}}"
        for panel in phone.panels
    )
    yield f"DISPLAY MANAGER (dumpsys display)\n  mViewports=[{', '.join(viewports)}]"


def input_method(phone):
    is_bound = str(phone.bound_keyboard == phone.keyboard).lower()
    if phone.sdk >= 36:
        yield f"    mBindingController:\n      mCurImeId={phone.keyboard}\n    mBoundToMethod={is_bound}"
    else:
        yield f"  mCurId={phone.keyboard} mHaveConnection=true mBoundToMethod={is_bound} mVisibleBound=false"
    yield f"  mShowRequested=false mInputShown={str(bool(phone.displays[0].field)).lower()}"


def notification_record(key, title, text):
    return (
        f"NotificationRecord(0x0a1b2c3d: pkg={key.split('|')[1]} key={key}: Notification(channel=msg))\n"
        "  uid=10123 userId=0\n  notification=\n    tickerText=null\n    extras={\n"
        f"        android.title=String ({title})\n"
        "        android.reduced.images=Boolean (true)\n        android.subText=null\n"
        f"        android.text=SpannableString ({text})\n"
        "    }\n  publicNotification=\n    extras={\n        android.title=String (Hidden)\n    }"
    )


def _window(display):
    return f"Window{{{display.window} u0 {display.package}/{display.package}.Main}}"
