foreach(folder space bandit balance search schedule cluster engine)
  add_subdirectory(${folder})
endforeach()
