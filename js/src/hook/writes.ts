// Reports the cause of each request that may be a write, and holds WebSocket frames in a read-only run.
import { dispatchSignal, type FrameReport, type RequestReport, Signal, signalTarget } from '../signals';
import { describeCause, getCurrentCause } from './causes';
import { addSignalListener, apply, nativeQueueMicrotask, wrapMethod } from './patching';

const { stringify } = JSON;

export function reportRequest(method: unknown, url: unknown, body: unknown): void {
  if (/^(get|head)$/i.test(String(method))) return;
  const cause = getCurrentCause();
  const [absoluteUrl = ''] = URL.parse(String(url), document.baseURI)?.href.split('#') ?? [];
  const bodyLength = typeof body === 'string' ? body.length : null;
  // The running callback may still clear its interval.
  nativeQueueMicrotask(() => {
    const report: RequestReport = { ...describeCause(cause), url: absoluteUrl, bodyLength };
    dispatchSignal(Signal.requestStarted, signalTarget, stringify(report));
  });
}

export function trackBeacons(): void {
  wrapMethod(Navigator.prototype, 'sendBeacon', (native, self, args) => {
    reportRequest('POST', args[0], args[1]);
    return apply(native, self, args);
  });
}

/** In a read-only run, queues each WebSocket frame that an action may have caused until the gate has judged it. */
export function holdFrames(): void {
  const queue: { id: number; send: () => unknown; shouldSend?: boolean }[] = [];
  let frameCount = 0;
  wrapMethod(WebSocket.prototype, 'send', (native, self, args) => {
    const socket = self as WebSocket;
    if (socket.readyState !== WebSocket.OPEN || !dispatchSignal(Signal.isReadOnly)) return apply(native, self, args);
    const text = typeof args[0] === 'string' ? args[0] : '';
    const report: FrameReport = { ...describeCause(getCurrentCause()), id: ++frameCount, url: socket.url, text };
    queue.push({ id: report.id, send: () => apply(native, self, args) });
    dispatchSignal(Signal.frameHeld, signalTarget, stringify(report));
    return undefined;
  });
  addSignalListener(Signal.frameResolved, (event) => {
    const [id, shouldSend] = JSON.parse(String((event as CustomEvent<unknown>).detail)) as [number, boolean];
    for (const frame of queue) if (frame.id === id) frame.shouldSend = shouldSend;
    while (queue[0]?.shouldSend !== undefined) {
      const frame = queue.shift();
      if (frame?.shouldSend) frame.send();
    }
  });
}
