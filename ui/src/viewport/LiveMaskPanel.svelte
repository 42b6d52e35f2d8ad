<script lang="ts">
  import type { Run } from '../run/run.svelte';
  import MaskForm from '../video/MaskForm.svelte';
  import { RECT_SELECTOR_HELP } from './RectSelector.svelte';
  import ToolPanel from './ToolPanel.svelte';

  const { run }: { run: Run } = $props();
</script>

<ToolPanel title="Mask from now on">
  {#snippet form()}<MaskForm onmask={(mask) => run.addMask(mask)} />{/snippet}
  <p class="muted small">{RECT_SELECTOR_HELP} A mask stays for the rest of the run, and joins its task.</p>
</ToolPanel>
