<!-- The panel of the active tool. -->
<script lang="ts">
  import { X } from 'lucide';
  import type { Snippet } from 'svelte';

  import Button from '../components/Button.svelte';
  import { view } from '../state/view.svelte';

  const { title, form, children }: { title: string; form: Snippet; children: Snippet } = $props();
</script>

<section class="card stack" aria-label={title}>
  <div class="row">
    <h2>{title}</h2>
    <div class="grow">{@render form()}</div>
    <Button iconOnly label="Close" icon={X} onclick={() => (view.tool = undefined)} />
  </div>
  {@render children()}
</section>

<style>
  section {
    flex: none;
    margin: 0 12px 12px;
    padding: 8px 6px 8px 12px;
  }
  h2 {
    flex: none;
  }
</style>
