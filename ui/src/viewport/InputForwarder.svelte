<!-- Forwards the user's mouse, keyboard, wheel and paste input to the page. -->
<script lang="ts">
  import type { UserInputEvent } from '../bindings';
  import { createLatestJobRunner, createSerialJobRunner } from '../job-runners';
  import type { Run } from '../run/run.svelte';
  import { toPagePoint } from './geometry';

  const { run }: { run: Run } = $props();
  type LayerMouseEvent = MouseEvent & { currentTarget: HTMLTextAreaElement };
  const MODIFIERS = ['Control', 'Alt', 'Meta', 'Shift'];
  const HAND_BACK_KEY = 'F2';

  const runLatestMove = createLatestJobRunner();
  const runInOrder = createSerialJobRunner();
  const getPoint = (event: LayerMouseEvent) => toPagePoint(event, run.state.viewport);
  const sendInput = (input: UserInputEvent) => runInOrder(() => run.sendCommand({ type: 'input', input }));

  function onmousemove(event: LayerMouseEvent) {
    const input = { type: 'move', at: getPoint(event) } as const;
    void runLatestMove(() => sendInput(input));
  }

  function sendButton(type: 'down' | 'up', event: LayerMouseEvent) {
    if (event.button === 0) void sendInput({ type, at: getPoint(event), clicks: Math.max(1, event.detail) });
  }

  function onkeydown(event: KeyboardEvent) {
    const { key } = event;
    const hasControlKey = event.ctrlKey || event.metaKey;
    const isCharacter = [...key].length === 1;
    if (key === HAND_BACK_KEY) return;
    event.stopPropagation();
    // Leave text and paste to the `input` event, which also handles dead keys and input methods.
    if (
      isCharacter
        ? !hasControlKey || key.toLowerCase() === 'v'
        : event.isComposing || !/^(Arrow|Page|Enter|Tab|Escape|Backspace|Delete|Home|End)/.test(key)
    )
      return;
    event.preventDefault();
    const modifiers = MODIFIERS.filter((modifier) => event.getModifierState(modifier));
    void sendInput({ type: 'key', key: [...modifiers, isCharacter ? key.toUpperCase() : key].join('+') });
  }

  function sendText(field: HTMLTextAreaElement) {
    const text = field.value;
    field.value = '';
    if ([...text].length > 1) void sendInput({ type: 'paste', text });
    else if (text) void sendInput({ type: 'key', key: text === ' ' ? 'Space' : text });
  }
</script>

<textarea
  aria-label="The page. Your mouse and keys go to it; F2 hands it back."
  spellcheck="false"
  {@attach (field) => field.focus()}
  {onmousemove}
  {onkeydown}
  onmousedown={(event) => sendButton('down', event)}
  onmouseup={(event) => sendButton('up', event)}
  onwheel={(event) =>
    sendInput({ type: 'wheel', at: getPoint(event), dx: Math.round(event.deltaX), dy: Math.round(event.deltaY) })}
  oninput={(event) => (event as Event as InputEvent).isComposing || sendText(event.currentTarget)}
  oncompositionend={(event) => sendText(event.currentTarget)}></textarea>

<style>
  textarea {
    border: 0;
    border-radius: 0;
    outline: 2px solid var(--warning-border);
    outline-offset: 0;
    background: none;
    color: transparent;
    caret-color: transparent;
    cursor: default;
  }
</style>
