<script lang="ts">
  import { SquareDashedMousePointer } from 'lucide';

  import { commands } from '../bindings';
  import Button from '../components/Button.svelte';
  import Section from '../components/Section.svelte';
  import type { Run } from '../run/run.svelte';
  import { confirmation } from '../state/confirmation.svelte';
  import { toasts } from '../state/toasts.svelte';
  import MaskForm from './MaskForm.svelte';
  import MaskList from './MaskList.svelte';

  const { run, ondraw }: { run: Run; ondraw: () => void } = $props();
  const { style } = $derived(run.videoOptions);
  let redacting = $state(false);

  async function redact() {
    const text =
      "The masked parts are removed from this run's frames and journal, and cannot be brought back. Videos saved elsewhere stay as they are.";
    if (!(await confirmation.confirm({ title: 'Redact this run for good?', text, confirmLabel: 'Redact' }))) return;
    redacting = true;
    try {
      toasts.show({ tone: 'success', text: `Done: ${await commands.redactRun(run.id, style.masks)}.` });
      await run.load();
      style.masks = [];
    } finally {
      redacting = false;
    }
  }
</script>

<Section title="Masks">
  <label class="row"><input type="checkbox" bind:checked={style.mask_contacts} />Emails and phone numbers</label>
  <MaskForm onmask={(mask) => style.masks.push(mask)}>
    <Button iconOnly label="Draw a mask" icon={SquareDashedMousePointer} onclick={ondraw} />
  </MaskForm>
  <MaskList bind:masks={style.masks} />
  {#if style.masks.length > 0}
    <Button
      variant="danger"
      label={redacting ? 'Redacting…' : 'Redact the run for good'}
      disabled={redacting}
      onclick={redact}
    />
  {/if}
  <p class="muted small">
    Secrets and private fields are already covered. Text in an image or a canvas needs a drawn mask.
  </p>
</Section>
