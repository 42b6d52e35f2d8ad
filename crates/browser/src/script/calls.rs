//! Every function that Rust calls in the page. `js/src/agent.ts` implements each under its camel-case name.

use pilothouse_core::{ActionContext, Assertion, Control, Digest, Direction, Explanation, PageContent, Point, Target};

use super::{Call, DirectCall, types::*};

/// Defines a constructor for each call, and the signatures that `bindings.rs` exports. The type in brackets after a
/// direct call's name is the DOM type of its first argument.
macro_rules! define_calls {
    (
        calls { $($(#[$doc:meta])* $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)* }
        direct_calls { $($direct_name:ident$([$node:ident])?($($direct_parameter:ident: $direct_type:ty),*);)* }
    ) => {
        $($(#[$doc])* pub fn $name($($parameter: $type),*) -> Call<$result> {
            let (name, arguments) = (heck::AsLowerCamelCase(stringify!($name)), serde_json::json!([$($parameter),*]));
            Call { name, arguments, result: std::marker::PhantomData }
        })*

        $(pub fn $direct_name($($direct_parameter: $direct_type),*) -> DirectCall {
            let name = heck::AsLowerCamelCase(stringify!($direct_name));
            DirectCall { name, arguments: serde_json::json!([$($direct_parameter),*]) }
        })*

        #[cfg(test)]
        pub(super) fn get_signatures(types: &mut specta::Types) -> [Vec<super::bindings::Signature>; 2] {
            use specta::Type;

            use super::bindings::Signature;

            let calls = vec![$(Signature {
                name: stringify!($name),
                parameters: vec![$((stringify!($parameter), <$type>::definition(types))),*],
                result: Some(<$result>::definition(types)),
            }),*];
            let direct_calls = vec![$(Signature {
                name: stringify!($direct_name),
                parameters: vec![
                    $(("node", specta_typescript::define(stringify!($node)).into()),)?
                    $((stringify!($direct_parameter), <$direct_type>::definition(types))),*
                ],
                result: None,
            }),*];
            [calls, direct_calls]
        }
    };
}

define_calls! {
    calls {
        take_snapshot(focus: &str) -> Snapshot;
        locate_controls(target: &Target, purpose: TargetPurpose) -> LocateResult;
        search_controls(query: &str, max_count: u32) -> Vec<Control>;
        get_page_content() -> PageContent;
        get_locale() -> String;
        explain_at_point(x: i32, y: i32) -> Explanation;
        explain_by_name(name: &str) -> Vec<Explanation>;
        evaluate_assertions(assertions: &[Assertion]) -> Vec<bool>;
        /// Returns `None` if the control is detached.
        read_control(handle: ControlHandle) -> Option<Control>;
        /// Also returns `None` if the control is hidden or its fingerprint has changed.
        read_unchanged_control(handle: ControlHandle) -> Option<Control>;
        /// Disarms the guard, and returns the control at `point`, or the focused one if `point` is `None`.
        read_user_target(point: Option<Point>) -> Option<Control>;
        get_control_context(handle: ControlHandle) -> Option<ActionContext>;
        get_key_press_context(key: &str) -> ActionContext;
        /// Returns the ID of the child frame at `point`, or of the focused one if `point` is `None`.
        find_child_frame(point: Option<Point>) -> Option<String>;
        /// Returns `None` if the frame is not visible.
        get_frame_position(frame_id: &str) -> Option<FramePosition>;

        scroll_into_view(handle: ControlHandle) -> ();
        scroll(direction: Direction, handle: Option<ControlHandle>) -> ScrollResult;
        find_click_point(handle: ControlHandle, options: ClickPointOptions) -> ClickPointResult;
        map_click_point_from_frame(frame_id: &str, point: Point, is_click: bool) -> ClickPointResult;
        /// With no `handle`, the click is for a child frame, and this document must not receive it.
        guard_second_click(handle: Option<ControlHandle>) -> ();
        begin_action() -> ();
        disarm_guard() -> GuardResult;
        /// Returns false if the focused element's context does not have `approved_digest`.
        prepare_key_press(key: &str, approved_digest: Option<&Digest>) -> bool;
        prepare_typing(handle: ControlHandle, is_secret: bool, text_length: u32) -> TypingState;
        /// Waits until the field can take the next key. `is_cleared` is true after the keys that delete its old text.
        wait_for_field(is_cleared: bool) -> ();
        /// Returns whether the editor handled the paste.
        paste_text(text: &str) -> bool;
        /// Returns the results of `disarm_guard` and `has_typed_value`.
        finish_typing(handle: ControlHandle, text: &str) -> (GuardResult, bool);
        has_typed_value(handle: ControlHandle, text: &str) -> bool;
        is_focus_editable() -> bool;
        set_value(handle: ControlHandle, text: &str) -> Option<FieldError>;
        has_picked_value(handle: ControlHandle, text: &str) -> bool;
        select_option(handle: ControlHandle, label: &str) -> Option<FieldError>;
        is_option_selected(handle: ControlHandle, label: &str) -> bool;
        get_list_kind(handle: ControlHandle) -> ListKind;
        find_option(handle: ControlHandle, label: &str, scope: OptionSearchScope) -> OptionSearch;
        was_option_accepted(handle: ControlHandle) -> bool;
        /// Returns `None` if the control is detached or has no such state.
        get_toggle_state(handle: ControlHandle) -> Option<ToggleState>;
        /// Returns the value of a slider or a spinbutton, after a short wait for it to differ from `previous_value`.
        /// Returns `None` if it did not take the focus.
        focus_range_widget(handle: ControlHandle, previous_value: Option<f64>) -> Option<f64>;
        has_range_value(handle: ControlHandle, value: f64) -> bool;
        watch_drag(handles: Vec<ControlHandle>) -> ();
        did_drag_have_effect() -> bool;
        scroll_to_center(handle: ControlHandle) -> ();
        begin_upload() -> ();
        read_upload_state() -> UploadState;
        resolve_file_picker(files: &[FileContent]) -> ();
        dispatch_file_drag(handle: ControlHandle, event_type: &str, files: &[FileContent]) -> ();
        end_upload() -> ();
        /// Waits for one frame and `min_ms`, then for the action's pending tasks until `max_ms`.
        wait_for_tasks(min_ms: u32, max_ms: u32) -> ();

        wait_for_animation_frames(count: u32) -> ();
        settle_load(timeout_ms: u32) -> ();
        settle_action(timeout_ms: u32, elapsed_ms: u32) -> SettleResult;
        /// Returns `None` if the hook did not see the request. `body_length` is in UTF-16 code units.
        take_request_cause(url: &str, body_length: u32) -> Option<ReportedCause>;
        resolve_frame(id: u32, should_send: bool) -> ();
        accept_field_changes() -> ();

        scan_masks(request: MaskScanRequest) -> MaskScan;
        /// Returns the new `MaskScan::result`, or `None` if tracking has stopped.
        mark_spans(spans: &[Span]) -> Option<ScanResult>;
        /// Returns early if the document is not being rendered.
        wait_for_presentation() -> ();
        is_mask_selector_valid(selector: &str) -> bool;
        stop_mask_tracking() -> ();
        /// Removes every listener and observer, and the main world's hook.
        detach() -> ();
    }
    direct_calls {
        register_frame[Element](frame_id: &str);
        register_shadow_root[ShadowRoot]();
        attach_files[HTMLInputElement](files: &[FileContent]);
        take_opaque_host();
        observe_downloads(fetch_in_page: bool);
    }
}
