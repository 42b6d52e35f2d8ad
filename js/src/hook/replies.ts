// Waits for the reply that an action requested over a WebSocket, an event stream or a streamed response.
import { Signal, dispatchSignal } from '../signals';
import { getActionId, holdAction, isActionTask } from './causes';
import { addSignalListener, apply, nativeAddEventListener, now, wrapConstructor, wrapMethod } from './patching';

const REPLY_TIMEOUT_MS = 2500;
/** A message that changes nothing can be an acknowledgement, which the reply follows. */
const FOLLOW_UP_TIMEOUT_MS = 600;
/** After an action that got no reply, until a later one gets one. */
const SILENT_CHANNEL_TIMEOUT_MS = 100;
/** How long a page can take to render a message or a response. */
const RENDER_DELAY_MS = 50;
const MAX_STREAM_DURATION_MS = 3000;
/** The `readyState` of a closing socket, and of a closed event source. */
const CLOSING_STATE = 2;

const nativeSetTimeout = setTimeout.bind(window);
const channels = new Set<WebSocket | EventSource>();
let releaseWait: (() => void) | undefined;
let lastRequestTime = -Infinity;
let lastReplyTime = -Infinity;
let isSilent = false;

function waitForMessage(timeoutMs: number, onTimeout?: () => void): void {
  releaseWait?.();
  releaseWait = holdAction(timeoutMs, onTimeout);
}

function expectReply(): void {
  lastRequestTime = now();
  waitForMessage(isSilent ? SILENT_CHANNEL_TIMEOUT_MS : REPLY_TIMEOUT_MS, () => (isSilent = true));
}

/** Calls `callback` with whether the document changed within `RENDER_DELAY_MS` of `startTime`, or since. */
function checkRendered(startTime: number, callback: (hasChanged: boolean) => void): void {
  const hasChanged = (): boolean => dispatchSignal(Signal.hasEffectSince, undefined, String(startTime));
  const [actionId, release] = [getActionId(), holdAction(REPLY_TIMEOUT_MS)];
  const poll = (): void => {
    const isDone = hasChanged() || now() - startTime >= RENDER_DELAY_MS;
    if (!isDone) return void nativeSetTimeout(poll, 4);
    if (actionId === getActionId()) callback(hasChanged());
    release();
  };
  nativeSetTimeout(poll, 0);
}

function handleMessage(): void {
  const time = now();
  if (time - lastRequestTime < REPLY_TIMEOUT_MS) isSilent = false;
  lastReplyTime = time;
  const release = releaseWait;
  if (!release) return;
  checkRendered(time, (hasChanged) => {
    // The page answered the message with another request.
    if (releaseWait !== release) return;
    const isOverdue = time - lastRequestTime > REPLY_TIMEOUT_MS;
    if (!hasChanged && !isOverdue) return waitForMessage(FOLLOW_UP_TIMEOUT_MS);
    release();
    releaseWait = undefined;
  });
}

const isOpen = (channel: WebSocket | EventSource): boolean => channel.readyState < CLOSING_STATE;

/** A write whose response changes nothing may deliver its result through a channel that is already open. */
export function handleWriteResponse(startTime: number): void {
  if (!channels.values().some(isOpen)) return;
  checkRendered(now(), (hasChanged) => !hasChanged && lastReplyTime < startTime && expectReply());
}

function addChannel(channel: WebSocket | EventSource): void {
  for (const other of channels) if (!isOpen(other)) channels.delete(other);
  channels.add(channel);
  apply(nativeAddEventListener, channel, ['message', handleMessage]);
  apply(nativeAddEventListener, channel, ['error', () => releaseWait?.()]);
  // A page's own channels are opened while it loads, and often stay silent.
  if (getActionId() > 0 && isActionTask()) expectReply();
}

/** A frame sent from a message's handler is usually the answer to a heartbeat. */
function isHeartbeatAnswer(data: unknown): boolean {
  const event: unknown = Reflect.get(window, 'event');
  return event instanceof MessageEvent && event.target instanceof WebSocket && /^.{0,2}$|pong/is.test(String(data));
}

export function trackReplies(): void {
  addSignalListener(Signal.beginAction, () => (releaseWait = undefined));
  for (const name of ['WebSocket', 'EventSource'])
    wrapConstructor(name, (channel) => addChannel(channel as WebSocket | EventSource));
  wrapMethod(EventSource.prototype, 'addEventListener', (_, self, args) => {
    if (args[0] !== 'open' && args[0] !== 'error') apply(nativeAddEventListener, self, [args[0], handleMessage]);
    return apply(nativeAddEventListener, self, args);
  });
  wrapMethod(WebSocket.prototype, 'send', (native, self, args) => {
    const result = apply(native, self, args);
    // The socket can be older than the hook.
    apply(nativeAddEventListener, self, ['message', handleMessage]);
    if (!isActionTask() || isHeartbeatAnswer(args[0])) return result;
    if (getActionId() === 0) holdAction(SILENT_CHANNEL_TIMEOUT_MS);
    else expectReply();
    return result;
  });
  const firstReads = new WeakMap<object, { actionId: number; time: number }>();
  wrapMethod(ReadableStreamDefaultReader.prototype, 'read', (native, self, args) => {
    const chunk = apply(native, self, args) as Promise<unknown>;
    const firstRead = firstReads.get(self as object) ?? { actionId: isActionTask() ? getActionId() : 0, time: now() };
    firstReads.set(self as object, firstRead);
    const remainingMs = firstRead.time + MAX_STREAM_DURATION_MS - now();
    if (firstRead.actionId === 0 || firstRead.actionId !== getActionId() || remainingMs <= 0) return chunk;
    return chunk.finally(holdAction(remainingMs));
  });
}
