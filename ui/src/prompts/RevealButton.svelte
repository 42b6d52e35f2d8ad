<!-- Shows a private value's suffix. The full value is in the DOM only while the button is pressed. -->
<script lang="ts">
  import { Eye } from 'lucide';

  import { type TokenSuffix, commands } from '../bindings';
  import Icon from '../components/Icon.svelte';

  const { runId, token, ending }: TokenSuffix & { runId: string } = $props();
  let value: string | undefined = $state();
  let isPressed = false;

  async function showValue() {
    if (isPressed) return;
    isPressed = true;
    const revealed = await commands.revealToken(runId, token);
    if (isPressed) value = revealed;
  }

  function hideValue() {
    isPressed = false;
    value = undefined;
  }
</script>

<svelte:window onblur={hideValue} />

<button
  type="button"
  title="Hold to reveal"
  onpointerdown={showValue}
  onkeydown={({ key }) => (key === ' ' || key === 'Enter') && showValue()}
  onpointerup={hideValue}
  onpointerleave={hideValue}
  onkeyup={hideValue}
  onblur={hideValue}
>
  {value ?? `•••• ${ending}`}<Icon icon={Eye} size={12} />
</button>

<style>
  button {
    display: inline-flex;
    align-items: center;
    gap: 5px;
    padding: 0 6px;
    border-radius: 4px;
    background: var(--inset);
  }
</style>
