<!-- The header and layout of every page except `RunPage`. -->
<script lang="ts">
  import { ArrowLeft } from 'lucide';
  import type { Snippet } from 'svelte';

  import { type PageName, view } from '../state/view.svelte';
  import Button from './Button.svelte';

  const {
    title,
    back = 'run',
    actions,
    children,
  }: { title: string; back?: PageName; actions?: Snippet; children: Snippet } = $props();
</script>

<div class="row header">
  <Button iconOnly label="Back" icon={ArrowLeft} onclick={() => (view.page = back)} />
  <h1 class="truncate">{title}</h1>
  <div class="row grow actions">{@render actions?.()}</div>
</div>
{@render children()}

<style>
  h1 {
    font-size: 14px;
  }
  .actions {
    justify-content: flex-end;
    min-width: fit-content;
  }
  .actions :global([type='search']) {
    width: clamp(180px, 19vw, 300px);
    appearance: none;
  }
</style>
