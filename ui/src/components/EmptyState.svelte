<script lang="ts">
  import type { IconNode } from 'lucide';

  import Icon from './Icon.svelte';

  const { icon, text }: { icon: IconNode; text: string } = $props();
</script>

<div class="stack muted">
  <Icon {icon} size={20} />
  <p>{text}</p>
</div>

<style>
  div {
    flex: 1;
    align-items: center;
    justify-content: center;
    padding: 20px;
    text-align: center;
  }
  p {
    max-width: 420px;
    white-space: pre-line;
    text-wrap: balance;
  }
</style>
