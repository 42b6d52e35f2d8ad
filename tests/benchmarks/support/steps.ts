// Constructors for exact steps, as docs/tasks.md defines them.

export interface Step {
  do: string;
  name?: string;
  role?: string;
  near?: string;
  /**
   * Selects a control whose name is missing or ambiguous, by its `ref` in the first match in the view. The pattern
   * matches the text after `[REF] `, unless it captures the ref itself with `(\d+)`.
   */
  pattern?: RegExp;
  text?: string;
  secret?: string;
  option?: string;
  key?: string;
  /** Relative to the app's URL. */
  url?: string;
  ms?: number;
  file?: string[];
  to?: { name: string };
  direction?: 'up' | 'down' | 'left' | 'right';
  index?: number;
}

type Target = string | RegExp;

const selectTarget = (target: Target, near?: string) =>
  typeof target === 'string' ? { name: target, near } : { pattern: target };

export const click = (target: Target, near?: string): Step => ({ do: 'click', ...selectTarget(target, near) });
export const clickButton = (name: string, near?: string): Step => ({ ...click(name, near), role: 'button' });
export const clickLink = (name: string, near?: string): Step => ({ ...click(name, near), role: 'link' });
export const hover = (target: Target, near?: string): Step => ({ do: 'hover', ...selectTarget(target, near) });
export const check = (target: Target, near?: string): Step => ({ do: 'check', ...selectTarget(target, near) });
export const uncheck = (target: Target, near?: string): Step => ({ do: 'uncheck', ...selectTarget(target, near) });
export const typeText = (target: Target, text: string, near?: string): Step => ({
  do: 'type',
  ...selectTarget(target, near),
  text,
});
export const typePassword = (target: Target): Step => ({ do: 'type', ...selectTarget(target), secret: 'password' });
export const selectOption = (target: Target, option: string, near?: string): Step => ({
  do: 'select',
  ...selectTarget(target, near),
  option,
});
export const pressKey = (key: string): Step => ({ do: 'press', key });
export const navigate = (url: string): Step => ({ do: 'navigate', url });
export const acceptDialog = (): Step => ({ do: 'accept_dialog' });
export const waitForText = (text: string): Step => ({ do: 'wait', text });
export const waitMs = (ms: number): Step => ({ do: 'wait', ms });
export const doubleClick = (name: string): Step => ({ do: 'double_click', name });
export const rightClick = (name: string): Step => ({ do: 'right_click', name });
export const drag = (name: string, destination: string): Step => ({ do: 'drag', name, to: { name: destination } });
export const upload = (name: string, ...file: string[]): Step => ({ do: 'upload', name, file });
export const scroll = (direction: Step['direction'], name?: string): Step => ({ do: 'scroll', direction, name });
