--- Read-only windows for what the server makes: a kernel's ISA, a report, a sweep's table.
local M = {}

---@param name string
---@return boolean
function M.is_open(name)
  return vim.fn.bufloaded('kernel-lens://' .. name) == 1
end

--- Shows lines beside the current window. A view of the same name is replaced; `q` closes it.
---@param name string
---@param lines string[]
---@param filetype? string
---@return integer buffer
function M.show(name, lines, filetype)
  local buffer = vim.fn.bufadd('kernel-lens://' .. name)
  vim.bo[buffer].buftype = 'nofile'
  vim.bo[buffer].bufhidden = 'wipe'
  vim.bo[buffer].swapfile = false
  vim.fn.bufload(buffer)
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  vim.bo[buffer].modifiable = false
  vim.bo[buffer].filetype = filetype or ''
  vim.keymap.set('n', 'q', '<C-w>c', { buffer = buffer, nowait = true })
  if #vim.fn.win_findbuf(buffer) == 0 then
    local split = vim.api.nvim_win_get_width(0) >= 160 and 'right' or 'below'
    local window = vim.api.nvim_open_win(buffer, true, { split = split, style = 'minimal' })
    vim.wo[window].wrap = false
  end
  return buffer
end

return M
