# shellcheck shell=bash
# Copies the system's shared libraries into an installed tree, each with its copyright file.

# /lib and /usr/lib are one folder, but dpkg records a file under only one of the two names. So try both.
package_of() {
  local path owner
  path=$(realpath "$1")
  owner=$(dpkg-query -S "$path" 2>/dev/null || dpkg-query -S "${path#/usr}") || {
    echo "$1 is from no package, so its terms are not known and it cannot be carried." >&2
    return 4
  }
  owner=$(grep -v '^diversion ' <<<"$owner")
  echo "${owner%%: *}"
}

carry_terms() { # TREE PACKAGE
  local folder=$1/share/doc/fabricgate/carried/${2%:*} licence
  install -D -m 644 "/usr/share/doc/${2%:*}/copyright" "$folder/copyright"
  dpkg-query -W -f 'Source package: ${source:Package} ${source:Version}\n' "$2" >"$folder/source"
  # A copyright file may refer to a licence in /usr/share/common-licenses without quoting it, so copy that too.
  for licence in /usr/share/common-licenses/*; do
    if grep -qF "$licence" "$folder/copyright"; then install -m 644 "$licence" "$folder"; fi
  done
}

carry_library() { # TREE FOLDER LIBRARY
  local copy=$1/lib/fabricgate/$2/${3##*/} package
  package=$(package_of "$3")
  [[ ${package%:*} != libc6 ]] || return 0
  install -D -m 644 "$3" "$copy"
  # shellcheck disable=SC2016
  patchelf --set-rpath '$ORIGIN' "$copy"
  carry_terms "$1" "$package"
}

carry_libraries() { # TREE FOLDER FILE...; all that the files need, beyond glibc
  local needs library
  needs=$(env -u LD_LIBRARY_PATH -u LD_PRELOAD ldd "${@:3}")
  if grep 'not found' <<<"$needs" >&2; then return 4; fi
  while read -r library; do
    carry_library "$1" "$2" "$library"
  done < <(awk '$2 == "=>" { print $3 }' <<<"$needs" | sort -u)
}
