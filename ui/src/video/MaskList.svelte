<script lang="ts">
  import { Trash2 } from 'lucide';

  import type { Mask } from '../bindings';
  import Button from '../components/Button.svelte';

  let { masks = $bindable() }: { masks: Mask[] } = $props();
  const describeMask = ({ word, selector, rect }: Mask) =>
    rect ? `Area at ${rect[0]}, ${rect[1]}, ${rect[2]}×${rect[3]}` : word ? `“${word}”` : selector;
</script>

<ul>
  {#each masks as mask, index (mask)}
    <li class="row small">
      <span class="truncate grow">{describeMask(mask)}</span>
      <Button
        iconOnly
        label="Remove mask {index + 1}"
        icon={Trash2}
        onclick={() => (masks = masks.toSpliced(index, 1))}
      />
    </li>
  {/each}
</ul>

<style>
  ul:empty {
    display: none;
  }
</style>
