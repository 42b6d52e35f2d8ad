// Calls a function for each rendered frame, after the page's own animation frame callbacks and before the paint.

export class RenderLoop {
  private animationFrameId = 0;
  /** When the browser began the frame that is being rendered. Undefined once that frame has been reported. */
  private pendingFrameTime: number | undefined;
  private lastFrameTime = performance.now();
  private waiters = new Set<(frameTime: number) => void>();
  private isStalled = false;
  private readonly resizeObserver = new ResizeObserver(() => this.reportFrame());

  /** `onFrame` gets the time since the previous frame. */
  constructor(private readonly onFrame: (intervalMs: number) => void) {
    this.animationFrameId = requestAnimationFrame(this.handleAnimationFrame);
  }

  private readonly handleAnimationFrame = (frameTime: number): void => {
    this.animationFrameId = requestAnimationFrame(this.handleAnimationFrame);
    // The observer does not fire for a root with no box.
    this.reportFrame();
    this.pendingFrameTime = frameTime;
    // A new observation is delivered after the last animation frame callback (HTML, "update the rendering").
    this.resizeObserver.disconnect();
    if (document.documentElement) this.resizeObserver.observe(document.documentElement);
  };

  private reportFrame(): void {
    const frameTime = this.pendingFrameTime;
    if (frameTime === undefined) return;
    const intervalMs = frameTime - this.lastFrameTime;
    [this.pendingFrameTime, this.lastFrameTime, this.isStalled] = [undefined, frameTime, false];
    this.onFrame(intervalMs);
    for (const waiter of this.waiters) waiter(frameTime);
  }

  getFrameAge(): number {
    return performance.now() - this.lastFrameTime;
  }

  /**
   * Waits for a frame that begins after this call, and so has the compositor's current scroll offsets. Returns false
   * after `timeoutMs`, and then at once until a frame is rendered.
   */
  async waitForNewFrame(timeoutMs: number): Promise<boolean> {
    if (this.isStalled) return false;
    const startTime = performance.now();
    const { promise, resolve } = Promise.withResolvers<boolean>();
    const waiter = (frameTime: number): void => (frameTime >= startTime ? resolve(true) : undefined);
    const timer = setTimeout(resolve, timeoutMs, false);
    this.waiters.add(waiter);
    const isRendered = await promise;
    this.waiters.delete(waiter);
    clearTimeout(timer);
    this.isStalled = !isRendered;
    return isRendered;
  }

  stop(): void {
    cancelAnimationFrame(this.animationFrameId);
    this.resizeObserver.disconnect();
  }
}
