// Messages between the isolated world and the main-world hook: synchronous DOM events, answered with `preventDefault`.
// The page can forge or suppress them, so a response is only a hint.
import type { ReportedCause } from './bindings';

/** Both worlds share this target, and `document.open()` does not remove its listeners. */
export const signalTarget: EventTarget = performance;

export const Signal = {
  /** To the hook: an action starts; discard all pending tasks. */
  beginAction: 'pilothouse:begin',
  /** To the hook: is a task that the action started still pending? */
  isBusy: 'pilothouse:busy',
  /** From the hook: has the action changed the document since the `performance.now()` in `detail`? */
  hasEffectSince: 'pilothouse:effect',
  /** To the hook: is the running task unrelated to the action? */
  isBackgroundTask: 'pilothouse:background',
  /** To an element: does it have a pointer listener? To the hook: does any element have one? */
  hasPointerListener: 'pilothouse:listens',
  /** To the hook, through an element: does it listen to the `ListenerKind` in `detail`? */
  hasInputListener: 'pilothouse:input-listener',
  /** From the hook: is an upload waiting for this `showOpenFilePicker`? `detail` is whether it takes several files. */
  filePickerOpened: 'pilothouse:picker',
  /** To the hook: a `DragEvent` with the picker's files. With none, the picker is cancelled. */
  filesPicked: 'pilothouse:files',
  /** To the hook: report whether the page reads the files of the next drop. */
  dropExpected: 'pilothouse:drop',
  /** From the hook: the page has read them. */
  droppedFilesRead: 'pilothouse:files-read',
  /** To an element: does it have a listener for the pointer's entry? */
  hasHoverListener: 'pilothouse:hovers',
  /** From the hook: a shadow root was attached. If it is closed, `relatedTarget` is the probe to be inserted. */
  shadowAttached: 'pilothouse:shadow',
  /** From the hook: the probe element is inside the closed root. */
  probeInserted: 'pilothouse:inside',
  /** From the hook: markup that may have a closed declarative shadow root was parsed. */
  closedRootParsed: 'pilothouse:parsed',
  /** From the hook: a style sheet was edited through the CSSOM, which creates no mutation record. */
  styleSheetChanged: 'pilothouse:style',
  /** From the hook: a script gave `relatedTarget` an animation with a delay. */
  animationDelayed: 'pilothouse:animation',
  /** To a canvas: send its text; is any of it unknown? To the hook: send the text of the image URL in `detail`. */
  readCanvas: 'pilothouse:read-canvas',
  /** From the hook: `detail` is the text that `readCanvas` asked for. */
  canvasText: 'pilothouse:canvas-text',
  /** From the hook: a request that may be a write starts. `detail` is a `RequestReport` in JSON. */
  requestStarted: 'pilothouse:request',
  /** From the hook: must WebSocket frames be held? */
  isReadOnly: 'pilothouse:read-only',
  /** From the hook: a WebSocket frame waits for the gate. `detail` is a `FrameReport` in JSON. */
  frameHeld: 'pilothouse:frame',
  /** To the hook: `detail` is a held frame's ID and whether to send it, in JSON. */
  frameResolved: 'pilothouse:resolve',
  /** To the hook: restore the native functions and remove the listeners. */
  detach: 'pilothouse:detach',
} as const;

export type ListenerKind = 'key' | 'wheel';

export interface CauseReport {
  kind: ReportedCause['kind'];
  actionId: number;
}

export interface RequestReport extends CauseReport {
  url: string;
  /** Null unless the body is text. */
  bodyLength: number | null;
}

export interface FrameReport extends CauseReport {
  id: number;
  url: string;
  text: string;
}

/** `detail` is a string, because an object does not cross between worlds. */
export function dispatchSignal(signal: string, target: EventTarget = signalTarget, detail?: string): boolean {
  return !target.dispatchEvent(new CustomEvent(signal, { cancelable: true, detail }));
}

export const hasInputListener = (element: Element, kind: ListenerKind): boolean =>
  !element.dispatchEvent(new CustomEvent(Signal.hasInputListener, { cancelable: true, composed: true, detail: kind }));
