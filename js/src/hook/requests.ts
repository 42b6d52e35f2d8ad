// Tracks `fetch` and `XMLHttpRequest` until their responses have been read.
import { getActionId, getActionStartTime, isActionTask, startRequest } from './causes';
import { recordRequestEnd, recordRequestStart } from './long-polls';
import { apply, nativeAddEventListener, wrapMethod } from './patching';
import { handleWriteResponse } from './replies';
import { reportRequest } from './writes';

const { then: nativeThen } = Promise.prototype;

/** Returns the callback to invoke when the request ends. */
function trackRequest(method: unknown, url: unknown, body: unknown, signal?: AbortSignal | null): () => void {
  reportRequest(method, url, body);
  const record = recordRequestStart(url, body);
  const isActionWrite = getActionId() > 0 && isActionTask() && !/^(get|head)$/i.test(String(method));
  const [actionId, endRequest] = [getActionId(), startRequest(record.isRestartedPoll)];
  const recordEnd = (): void => recordRequestEnd(record, getActionStartTime());
  // A page can abort a poll and restart it before the promise is rejected.
  signal?.addEventListener('abort', recordEnd);
  return () => {
    signal?.removeEventListener('abort', recordEnd);
    if (!signal?.aborted) recordEnd();
    if (isActionWrite && actionId === getActionId()) handleWriteResponse(record.startTime);
    endRequest();
  };
}

/** Returns a derived promise, so that an unhandled rejection is still reported. */
const callWhenSettled = (promise: unknown, callback: () => void): unknown =>
  apply(nativeThen, promise, [
    (value: unknown) => (callback(), value),
    (error: unknown) => {
      callback();
      throw error;
    },
  ]);

export function trackRequests(): void {
  wrapMethod(window, 'fetch', (native, self, args) => {
    const promise = apply(native, self, args);
    const [input, init] = args as [unknown, RequestInit | null | undefined];
    const request = input instanceof Request ? input : { method: 'GET', url: input, signal: undefined };
    const signal = init?.signal instanceof AbortSignal ? init.signal : request.signal;
    return callWhenSettled(promise, trackRequest(init?.method ?? request.method, request.url, init?.body, signal));
  });
  for (const method of ['json', 'text', 'blob', 'arrayBuffer'])
    wrapMethod(Response.prototype, method, (native, self, args) =>
      callWhenSettled(apply(native, self, args), startRequest(false)),
    );
  const openArguments = new WeakMap<object, unknown[]>();
  wrapMethod(XMLHttpRequest.prototype, 'open', (native, self, args) => {
    const result = apply(native, self, args);
    openArguments.set(self as object, args);
    return result;
  });
  wrapMethod(XMLHttpRequest.prototype, 'send', (native, self, args) => {
    const request = self as XMLHttpRequest;
    const [method = 'GET', url] = openArguments.get(request) ?? [];
    let endRequest: (() => void) | undefined = trackRequest(method, url, args[0]);
    const handleStateChange = (): void => {
      if (request.readyState !== XMLHttpRequest.DONE && request.readyState !== XMLHttpRequest.UNSENT) return;
      request.removeEventListener('readystatechange', handleStateChange, true);
      endRequest?.();
      endRequest = undefined;
    };
    apply(nativeAddEventListener, request, ['readystatechange', handleStateChange, true]);
    try {
      return apply(native, self, args);
    } finally {
      handleStateChange();
    }
  });
}
